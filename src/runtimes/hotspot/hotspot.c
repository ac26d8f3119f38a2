/* Recognises libjvm, and takes its layout from the tables that it exports. */
#include "runtimes/hotspot/layout.h"
#include "runtimes/hotspot/name.h"
#include "runtimes/hotspot/tables.h"
#include "symbols/exports.h"

#include <errno.h>
#include <stdio.h>

#define CALL_STUB_RETURN "StubRoutines::_call_stub_return_address"

/* `later` is the name from JDK 25, if that differs. An empty name means that there is none. */
#define FIELD(member, ...)                                                                         \
	{                                                                                          \
		offsetof(struct hotspot_layout, member), __VA_ARGS__                               \
	}

static const struct field {
	size_t member;
	const char *name;
	const char *later;
} fields[] = {
	FIELD(array_length, .name = "GrowableArrayBase::_len"),
	FIELD(array_data, .name = "GrowableArray<int>::_data"),
	FIELD(heap_memory, .name = "CodeHeap::_memory"),
	FIELD(heap_segment_map, .name = "CodeHeap::_segmap"),
	FIELD(heap_segment_shift, .name = "CodeHeap::_log2_segment_size"),
	FIELD(space_low, .name = "VirtualSpace::_low"),
	FIELD(space_high, .name = "VirtualSpace::_high"),
	FIELD(queue_buffer, .name = "StubQueue::_stub_buffer"),
	FIELD(queue_limit, .name = "StubQueue::_buffer_limit"),
	FIELD(block_bytes, .name = "HeapBlock"),
	FIELD(collections, .name = "CollectedHeap::_total_collections"),
	FIELD(blob_name, .name = "CodeBlob::_name"),
	FIELD(blob_header_bytes, .name = "CodeBlob::_header_size"),
	FIELD(blob_frame_words, .name = "CodeBlob::_frame_size"),
	FIELD(blob_code, "CodeBlob::_code_begin", "CodeBlob::_code_offset"),
	FIELD(nmethod_bytes, .name = "nmethod"),
	FIELD(nmethod_method, "CompiledMethod::_method", "nmethod::_method"),
	FIELD(nmethod_id, .name = "nmethod::_compile_id"),
	FIELD(nmethod_entry, "nmethod::_verified_entry_point", "nmethod::_verified_entry_offset"),
	FIELD(nmethod_deopt, "CompiledMethod::_deopt_handler_begin",
	      "nmethod::_deopt_handler_offset"),
	FIELD(nmethod_handle_deopt, "CompiledMethod::_deopt_mh_handler_begin",
	      "nmethod::_deopt_mh_handler_offset"),
	FIELD(nmethod_original_pc, .name = "nmethod::_orig_pc_offset"),
	FIELD(nmethod_metadata, "nmethod::_metadata_offset", "CodeBlob::_mutable_data"),
	FIELD(nmethod_pcs, .name = "nmethod::_scopes_pcs_offset"),
	FIELD(nmethod_pcs_end, "nmethod::_dependencies_offset", "nmethod::_scopes_data_offset"),
	FIELD(nmethod_scopes, "CompiledMethod::_scopes_data_begin", "nmethod::_scopes_data_offset"),
	FIELD(nmethod_immutable, "", "nmethod::_immutable_data"),
	FIELD(nmethod_relocation_bytes, "", "CodeBlob::_relocation_size"),
	FIELD(pc_bytes, .name = "PcDesc"),
	FIELD(pc_offset, .name = "PcDesc::_pc_offset"),
	FIELD(pc_scope, .name = "PcDesc::_scope_decode_offset"),
	FIELD(pc_flags, .name = "PcDesc::_flags"),
	FIELD(method_const, .name = "Method::_constMethod"),
	FIELD(const_bytes, .name = "ConstMethod"),
	FIELD(const_words, .name = "ConstMethod::_constMethod_size"),
	FIELD(const_pool, .name = "ConstMethod::_constants"),
	FIELD(const_code_bytes, .name = "ConstMethod::_code_size"),
	FIELD(const_name, .name = "ConstMethod::_name_index"),
	FIELD(pool_bytes, .name = "ConstantPool"),
	FIELD(pool_holder, .name = "ConstantPool::_pool_holder"),
	FIELD(pool_source, .name = "ConstantPool::_source_file_name_index"),
	FIELD(class_name, .name = "Klass::_name"),
	FIELD(symbol_length, .name = "Symbol::_length"),
	FIELD(symbol_text, .name = "Symbol::_body"),
};

static void read_layout(struct hotspot_layout *layout, struct hotspot_tables *tables, uint64_t bias)
{
	layout->heaps = hotspot_tables_get(tables, "CodeCache::_heaps") - bias;
	layout->interpreter = hotspot_tables_get(tables, "AbstractInterpreter::_code") - bias;
	layout->call_stub_return = hotspot_tables_get(tables, CALL_STUB_RETURN) - bias;
	layout->collected_heap = hotspot_tables_get(tables, "Universe::_collectedHeap") - bias;
	layout->const_flags = hotspot_tables_get(
		tables, layout->major < 21 ? "ConstMethod::_flags" : "ConstMethod::_flags._flags");
	array_for_each(field, fields, ARRAY_SIZE(fields)) {
		const char *name =
			hotspot_has_offsets(layout) && field->later ? field->later : field->name;
		uint16_t value = *name ? hotspot_tables_get(tables, name) : 0;

		memcpy((char *)layout + field->member, &value, sizeof(value));
	}
	layout->blob_bytes = layout->nmethod_id + sizeof(uint32_t);
}

/* The tables give no encodings and no shapes of frames, so the version must be a known one. */
static void describe(struct candidate *candidate, struct detection *detection)
{
	struct hotspot_layout *layout = (void *)detection->build.layout;
	struct hotspot_tables tables = hotspot_tables_read(candidate);
	uint64_t release = hotspot_tables_get(&tables, "Abstract_VM_Version::_s_vm_release");
	autofree char *version =
		memory_text(&candidate->memory, memory_word(&candidate->memory, release));
	bool is_known;

	/* JDK 8 calls its JVM 25.N-bN. */
	layout->major =
		strstr(version, "-b") && !strchr(version, '+') ? 8 : strtoul(version, NULL, 10);
	layout->is_arm64 = candidate->image->arm64;
	is_known = layout->major == 17 || layout->major == 21 || layout->major == 25;
	if (is_known)
		read_layout(layout, &tables, candidate->bias);
	snprintf(detection->version, sizeof(detection->version), "HotSpot %s%s%s", version,
		 tables.missing ? " without " : "", tables.missing ?: "");
	if (!candidate->memory.failed)
		detection->verdict = is_known && !tables.missing ? VERDICT_KNOWN : VERDICT_UNKNOWN;
	detection->build.compiles = true;
	hotspot_tables_release(&tables);
}

/* The call stub is among the first code that the JVM makes, long after its tables are complete. */
static bool has_started(struct candidate *candidate)
{
	struct hotspot_tables tables = hotspot_tables_read(candidate);
	uint64_t address = hotspot_tables_get(&tables, CALL_STUB_RETURN);

	hotspot_tables_release(&tables);
	return address && memory_word(&candidate->memory, address);
}

static void detect(struct candidate *candidate, struct detection *detection)
{
	if (!export_find(candidate->image, "gHotSpotVMStructs").address)
		return;
	detection->verdict = VERDICT_LATER;
	errno = 0;
	if (candidate->memory.pid && has_started(candidate))
		describe(candidate, detection);
	else if (errno == EPERM)
		detection->verdict = VERDICT_DENIED;
}

const struct runtime hotspot_runtime = {
	.language = "java",
	.versions = "17, 21 and 25",
	.detect = detect,
	.name = hotspot_name,
};
