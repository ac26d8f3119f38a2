// Reads the numbers that document_write_vlq() wrote. They may have over 32 bits, so it does not shift.

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const VALUES = new Uint8Array(128);

[...DIGITS].forEach((digit, value) => { VALUES[digit.charCodeAt(0)] = value; });

class VlqReader {
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  get done() {
    return this.at >= this.text.length;
  }

  next() {
    for (let number = 0, weight = 1; ; weight *= 32) {
      const digit = VALUES[this.text.charCodeAt(this.at++)];

      number += (digit & 31) * weight;
      if (!(digit & 32)) return number;
    }
  }
}

export { VlqReader };
