#include "runtimes/hotspot/name.h"

#include "runtimes/hotspot/method.h"
#include "runtimes/hotspot/scopes.h"
#include "util/mem.h"

#define STUB_OBJECT "[java-stubs]"
#define MAX_HEADER_BYTES 1024
#define MAX_PCS_BYTES (4 << 20)
#define MAX_SCOPES 128

/* A scope starts with three numbers: its caller's scope, its method, and 1 + its position. */
#define SCOPE_BYTES 15

/* The addresses of an nmethod's code and tables. */
struct nmethod {
	uint64_t method;
	uint64_t code;
	uint64_t metadata;
	uint64_t pcs;
	uint64_t pcs_end;
	uint64_t scopes;
};

static struct nmethod read_nmethod(const struct hotspot_layout *layout, struct memory *memory,
				   uint64_t blob)
{
	autofree char *copy = memory_copy(memory, blob, layout->nmethod_bytes, MAX_HEADER_BYTES);
	struct bytes header = bytes_of(copy, memory->failed ? 0 : layout->nmethod_bytes);
	struct nmethod nmethod = { .method = bytes_field(header, layout->nmethod_method,
							 sizeof(uint64_t)) };
	uint64_t tables = blob;

	if (hotspot_has_offsets(layout)) {
		tables = bytes_field(header, layout->nmethod_immutable, sizeof(uint64_t));
		nmethod.code = blob + bytes_field(header, layout->blob_code, sizeof(uint32_t));
		nmethod.metadata =
			bytes_field(header, layout->nmethod_metadata, sizeof(uint64_t)) +
			bytes_field(header, layout->nmethod_relocation_bytes, sizeof(uint32_t));
		nmethod.scopes =
			tables + bytes_field(header, layout->nmethod_scopes, sizeof(uint32_t));
	} else {
		nmethod.code = bytes_field(header, layout->blob_code, sizeof(uint64_t));
		nmethod.metadata =
			blob + bytes_field(header, layout->nmethod_metadata, sizeof(uint32_t));
		nmethod.scopes = bytes_field(header, layout->nmethod_scopes, sizeof(uint64_t));
	}
	nmethod.pcs = tables + bytes_field(header, layout->nmethod_pcs, sizeof(uint32_t));
	nmethod.pcs_end = tables + bytes_field(header, layout->nmethod_pcs_end, sizeof(uint32_t));
	return nmethod;
}

/* Returns the offset of the site's innermost scope, or 0. */
static uint32_t find_scope(const struct hotspot_layout *layout, struct memory *memory,
			   const struct nmethod *nmethod, const struct kw_site *site)
{
	uint64_t size = nmethod->pcs_end - nmethod->pcs,
		 pc = site->subject + site->position % KW_NO_POSITION;
	autofree char *copy = memory_copy(memory, nmethod->pcs, size, MAX_PCS_BYTES);
	struct scope_search search = { layout, memory, bytes_of(copy, memory->failed ? 0 : size),
				       nmethod->code };

	return scope_find(&search, pc);
}

/* The outermost scope must be that of the nmethod's own method. */
static bool name_compiled(const struct hotspot_layout *layout, struct memory *memory,
			  const struct kw_site *site, struct source_frames *frames)
{
	struct nmethod nmethod = read_nmethod(layout, memory, site->subject);
	uint32_t scope = find_scope(layout, memory, &nmethod, site);
	uint64_t method = nmethod.method;

	if (!scope)
		source_frames_add(frames,
				  hotspot_method_frame(layout, memory, method, KW_NO_POSITION));
	while (scope && !memory->failed && frames->count < MAX_SCOPES) {
		char start[SCOPE_BYTES];
		struct bytes stream = bytes_of(
			start, memory->read(memory, start, sizeof(start), nmethod.scopes + scope));
		uint64_t index, position;

		scope = hotspot_number(layout, &stream);
		index = hotspot_number(layout, &stream);
		method = memory_word(memory, nmethod.metadata + (index - 1) * sizeof(uint64_t));
		position = MAX(hotspot_number(layout, &stream), 1) - 1;
		source_frames_add(
			frames, hotspot_method_frame(layout, memory, method,
						     position | (site->position & KW_NO_POSITION)));
		memory->failed |= stream.overrun;
	}
	return !scope && method == nmethod.method;
}

static void add_stub(struct source_frames *frames, char *name)
{
	source_frames_add(frames,
			  (struct source_frame){ .name = name, .object = mem_strdup(STUB_OBJECT) });
}

bool hotspot_name(const void *untyped, const struct kw_name_request *request, struct memory *memory,
		  struct source_frames *frames)
{
	const struct hotspot_layout *layout = untyped;
	const struct kw_site *site = &request->site;

	switch (site->position >> HOTSPOT_TYPE_SHIFT) {
	case HOTSPOT_CALL_STUB:
		add_stub(frames, mem_strdup("call_stub"));
		return true;
	case HOTSPOT_STUB:
		add_stub(frames,
			 memory_text(memory,
				     memory_word(memory, site->subject + layout->blob_name)));
		break;
	case HOTSPOT_INTERPRETED:
		source_frames_add(frames, hotspot_method_frame(layout, memory, site->subject,
							       site->position));
		break;
	default:
		if (!name_compiled(layout, memory, site, frames))
			return false;
	}
	return memory_confirms(memory, request);
}
