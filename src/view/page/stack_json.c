/* A stack table as JSON. Its numbers are strings of VLQs, which take a third of the room of arrays.
 */
#include "data/profile/short_name.h"
#include "view/page/document.h"
#include "view/page/stack_table.h"

#define STATE_BITS 2
#define CLASS_BITS 3

struct origin_entry {
	UT_hash_handle hh;
	size_t number; /* from 1 */
	char text[];
};

/* A name is a string, or else a pair with its short form. */
static void write_names(FILE *out, const struct stack_table *table)
{
	fputs("\"names\":[", out);
	for (size_t i = 0; i < table->nr_symbols; i++) {
		const char *name = table->symbols[i]->name;
		autofree char *brief = strpbrk(name, "<(") ? short_name(name, 0) : NULL;
		bool is_pair = brief && strcmp(brief, name) != 0;

		fprintf(out, "%s%s", i ? "," : "", is_pair ? "[" : "");
		document_write_text(out, name);
		if (!is_pair)
			continue;
		fputc(',', out);
		document_write_text(out, brief);
		fputc(']', out);
	}
	fputc(']', out);
}

static void write_origins(FILE *out, const struct stack_table *table)
{
	struct origin_entry *origins = NULL;

	fputs("\"origin_of\":\"", out);
	pointers_for_each(symbol, table->symbols, table->nr_symbols) {
		struct origin_entry *entry = hash_get_str(origins, text, symbol->origin);

		entry->number = entry->number ?: HASH_COUNT(origins);
		document_write_vlq(out, entry->number - 1);
	}
	fputs("\",\"origins\":[", out);
	hash_for_each(entry, origins) {
		fputs(entry == origins ? "" : ",", out);
		document_write_text(out, entry->text);
	}
	fputc(']', out);
	hash_free(origins, free);
}

/* Most nodes follow their parent. The lowest bit of the symbol says that a distance comes next. */
static void write_nodes(FILE *out, const struct stack_table *table)
{
	fprintf(out, "\"nr_nodes\":%zu,\"nodes\":\"", table->nr_nodes);
	for (size_t at = 1; at < table->nr_nodes; at++) {
		size_t distance = at - table->nodes[at].parent;

		document_write_vlq(out, (uint64_t)table->nodes[at].symbol << 1 | (distance > 1));
		if (distance > 1)
			document_write_vlq(out, distance);
	}
	fputc('"', out);
}

static void write_samples(FILE *out, const struct flame_samples *list)
{
	uint32_t before = ROOT_NODE;

	array_for_each(sample, list->at, list->count) {
		unsigned int tags = sample->subset << CLASS_BITS | sample->class;

		document_write_vlq(out, sample->node - before);
		document_write_vlq(out, tags << STATE_BITS | sample->state);
		document_write_vlq(out, sample->count.period);
		document_write_vlq(out, sample->count.samples);
		before = sample->node;
	}
}

void flame_data_write(FILE *out, const void *context)
{
	const struct flame_data *data = context;

	fputc('{', out);
	write_names(out, data->table);
	fputc(',', out);
	write_origins(out, data->table);
	fputc(',', out);
	write_nodes(out, data->table);
	fputs(",\"lists\":[", out);
	for (size_t i = 0; i < data->nr_lists; i++) {
		fputs(i ? ",\"" : "\"", out);
		write_samples(out, data->lists[i]);
		fputc('"', out);
	}
	fputs("]}", out);
}
