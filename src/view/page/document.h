/*
 * What the HTML pages share. A page is its markup and script, which scripts/bundle-page makes from
 * web/, and then one element of JSON, which the script reads.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

/*
 * Defines `name` as the text of a bundled page. The symbol is global, since link-time optimization
 * may assemble it apart from the code that uses it.
 */
#define EMBED_PAGE(name, file)                                                                     \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name ": .incbin \"" KWORK_PAGES        \
		"/" file "\"\n.byte 0\n.popsection");                                              \
	extern __attribute__((visibility("hidden"))) const char(name)[]

typedef void json_writer(FILE *out, const void *context);

void document_write(FILE *out, const char *page, json_writer *write, const void *context);

/* The bytes that this JSON would take in a page. */
size_t document_measure(json_writer *write, const void *context);

/* Writes a JSON string, escaped as by json_put_text(). */
void document_write_text(FILE *out, const char *text);

/* A base64 VLQ with no sign: five bits in each digit, the lowest first, and a sixth to continue. */
void document_write_vlq(FILE *out, uint64_t number);
