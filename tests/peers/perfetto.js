// Usage: node perfetto.js INTERFACE TRACE SQL...
// Loads a trace into the trace processor of Perfetto's web interface, and prints the rows of each query
// as one line of JSON. The messages are those of Perfetto's trace_processor.proto.
'use strict';

const fs = require('fs');
const vm = require('vm');

const [directory, trace, ...queries] = process.argv.slice(2);
const METHOD = { append: 1, finalize: 2, query: 3 };
const CELL = { integer: 2, real: 3, text: 4 };

function varint(number) {
	return number < 128 ? [number] : [(number & 127) | 128, ...varint(number >>> 7)];
}

function field(number, bytes) {
	return Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(bytes.length)]), bytes]);
}

function readVarint(cursor) {
	let value = 0n;
	for (let shift = 0n; ; shift += 7n) {
		const byte = cursor.bytes[cursor.at++];
		value |= BigInt(byte & 127) << shift;
		if (byte < 128)
			return Number(BigInt.asIntN(64, value));
	}
}

function readPacked(bytes = Buffer.alloc(0)) {
	const values = [];
	for (const cursor = { bytes, at: 0 }; cursor.at < bytes.length;)
		values.push(readVarint(cursor));
	return values;
}

// The values of one field of a message, whose fields are all varints or have a length.
function fieldsOf(bytes, number) {
	const found = [];
	for (const cursor = { bytes, at: 0 }; cursor.at < bytes.length;) {
		const tag = readVarint(cursor), value = readVarint(cursor);
		if (tag % 8 === 2)
			cursor.at += value;
		if (tag >>> 3 === number)
			found.push(tag % 8 === 2 ? bytes.subarray(cursor.at - value, cursor.at) : value);
	}
	return found;
}

// Runs the interface's worker as a browser would. Returns a function that makes one call to it.
async function startWorker() {
	const self = { location: { href: '' } };
	const port = { postMessage: (bytes) => replies.push(bytes) };
	let replies = [], sequence = 0;
	class XMLHttpRequest {
		open(method, name) { this.response = fs.readFileSync(`${directory}/${name}`); }
		send() {}
	}
	Object.assign(global, { self, XMLHttpRequest, importScripts() {} });
	vm.runInThisContext(fs.readFileSync(`${directory}/engine_bundle.js`, 'utf8'));
	self.onmessage({ data: port });
	await new Promise(setImmediate);
	return (method, argument = Buffer.alloc(0)) => {
		replies = [];
		port.onmessage({ data: field(1, Buffer.from([8, ...varint(sequence++), 16, method, ...argument])) });
		return fieldsOf(Buffer.concat(replies), 1);
	};
}

// Every kind of result has its error in field 2.
function resultsOf(replies, number) {
	const results = replies.flatMap((reply) => fieldsOf(reply, number));
	const [error] = results.flatMap((result) => fieldsOf(result, 2));
	if (error)
		throw new Error(String(error));
	return results;
}

function cellsOf(batch) {
	const integers = readPacked(fieldsOf(batch, 2)[0]).values(), [reals] = fieldsOf(batch, 3);
	const texts = String(fieldsOf(batch, 5)[0]).split('\0').values();
	let real = 0;
	return readPacked(fieldsOf(batch, 1)[0]).map((type) =>
		type === CELL.integer ? integers.next().value :
		type === CELL.real ? reals.readDoubleLE(8 * real++) :
		type === CELL.text ? texts.next().value : null);
}

function query(call, sql) {
	const results = resultsOf(call(METHOD.query, field(103, field(1, Buffer.from(sql)))), 203);
	const columns = fieldsOf(results[0], 1).map(String), rows = [];
	const cells = results.flatMap((result) => fieldsOf(result, 3)).flatMap(cellsOf);
	for (let at = 0; at < cells.length; at += columns.length)
		rows.push(Object.fromEntries(columns.map((column, index) => [column, cells[at + index]])));
	return rows;
}

startWorker().then(async (call) => {
	for await (const chunk of fs.createReadStream(trace))
		resultsOf(call(METHOD.append, field(101, chunk)), 201);
	call(METHOD.finalize);
	for (const sql of queries)
		console.log(JSON.stringify(query(call, sql)));
});
