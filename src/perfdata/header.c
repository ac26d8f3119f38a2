#include "perfdata/header.h"

#include "util/mem.h"

#include <unistd.h>

#define FEATURE_BITS 256
#define BUILD_ID_FIELD_BYTES 24
#define MISC_BUILD_ID_SIZE (1 << 15)
#define UPDATE_NAME 2
#define TRACING_DATA_PADDING 4

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_GROUP_DESC = 17,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
};

struct file_section {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size;
	struct file_section attrs;
	struct file_section data;
	struct file_section unused;
	uint64_t features[FEATURE_BITS / 64];
};

struct file {
	int fd;
	uint64_t size;
	uint64_t unread; /* limits all sections together to the file's size */
};

static void take_string(struct bytes *bytes, char *to, size_t size)
{
	struct bytes string = bytes_part(bytes, bytes_u32(bytes));

	snprintf(to, size, "%s", bytes_text(&string));
}

/* Ignores a guest's build ids, since its files have the same paths as the host's. */
static void read_build_id(struct header *header, uint16_t misc, struct bytes body)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const uint8_t *id =
		bytes_take(&body, sizeof(pid_t)) ? bytes_take(&body, BUILD_ID_FIELD_BYTES) : NULL;
	const char *path = bytes_text(&body);
	char text[BUILD_ID_SIZE];

	if (body.overrun || !id ||
	    (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER))
		return;
	build_id_format(text, id, misc & MISC_BUILD_ID_SIZE ? id[BUILD_ID_BYTES] : BUILD_ID_BYTES);
	/* Where it found a vmlinux, perf lists the kernel under that file's name. */
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(basename(path), "vmlinux"))
		path = KERNEL_OBJECT;
	recorded_list(header->files, path, text);
}

static void read_build_ids(struct header *header, struct bytes list)
{
	while (list.left) {
		struct perf_event_header head = { 0 };

		bytes_copy(&list, &head, sizeof(head));
		read_build_id(header, head.misc, bytes_part(&list, head.size - sizeof(head)));
	}
}

static void read_event_names(struct attrs *attrs, struct bytes list)
{
	uint32_t count = bytes_u32(&list), attr_size = bytes_u32(&list);

	for (size_t i = 0; i < MIN(count, attrs->count) && bytes_take(&list, attr_size); i++) {
		uint32_t ids = bytes_u32(&list);

		take_string(&list, attrs->at[i]->name, EVENT_NAME_SIZE);
		bytes_take_array(&list, ids, sizeof(uint64_t));
	}
}

static void read_groups(struct attrs *attrs, struct bytes list)
{
	size_t next = 0;

	for (uint32_t count = bytes_u32(&list); count && !list.overrun; count--) {
		size_t leader = bytes_take(&list, bytes_u32(&list)) ? bytes_u32(&list) : 0;
		size_t end = leader + bytes_u32(&list);

		for (size_t i = leader; i >= next && i < MIN(end, attrs->count); next = ++i)
			attrs->at[i]->leader = leader;
	}
}

static void read_clock(struct header *header, struct bytes data)
{
	uint64_t wall_ns;

	bytes_take(&data, 2 * sizeof(uint32_t));
	wall_ns = bytes_u64(&data);
	header->wall_offset_ns = wall_ns - bytes_u64(&data);
	if (data.overrun || wall_ns > INT64_MAX / 2 || header->wall_offset_ns > wall_ns)
		header->wall_offset_ns = 0;
}

/* Only perf's command line tells how many files a directory should have. */
static void read_command(struct header *header, struct bytes list)
{
	char word[ORIGIN_COMMAND_SIZE];
	bool is_option = true;

	for (bytes_u32(&list); list.left;) {
		take_string(&list, word, sizeof(word));
		origin_add_argument(&header->details, word);
		is_option &= strcmp(word, "--") != 0;
		header->file_for_each_cpu |= is_option && (strcmp(word, "--threads") == 0 ||
							   strcmp(word, "--threads=cpu") == 0);
	}
}

static void read_sample_times(struct attrs *attrs, struct bytes data)
{
	attrs->first_time = bytes_u64(&data);
	attrs->last_time = bytes_u64(&data);
}

static void read_feature(struct header *header, uint64_t feature, struct bytes data)
{
	if (feature == FEATURE_TRACING_DATA)
		tracepoints_read(&header->tracepoints, data);
	else if (feature == FEATURE_BUILD_ID)
		read_build_ids(header, data);
	else if (feature == FEATURE_HOSTNAME)
		take_string(&data, header->host, sizeof(header->host));
	else if (feature == FEATURE_OSRELEASE)
		take_string(&data, header->release, sizeof(header->release));
	else if (feature == FEATURE_ARCH)
		take_string(&data, header->arch, sizeof(header->arch));
	else if (feature == FEATURE_VERSION)
		take_string(&data, header->details.perf_version, ORIGIN_TEXT_SIZE);
	else if (feature == FEATURE_CPUDESC)
		take_string(&data, header->details.cpu_model, ORIGIN_TEXT_SIZE);
	else if (feature == FEATURE_TOTAL_MEM)
		header->details.memory_kib = bytes_u64(&data);
	else if (feature == FEATURE_NRCPUS && bytes_take(&data, sizeof(uint32_t)))
		header->online_cpus = bytes_u32(&data);
	else if (feature == FEATURE_EVENT_DESC)
		read_event_names(&header->attrs, data);
	else if (feature == FEATURE_GROUP_DESC)
		read_groups(&header->attrs, data);
	else if (feature == FEATURE_CMDLINE)
		read_command(header, data);
	else if (feature == FEATURE_SAMPLE_TIME)
		read_sample_times(&header->attrs, data);
	else if (feature == FEATURE_CLOCK_DATA)
		read_clock(header, data);
}

/* The caller frees the result. Returns NULL if the section is not within the file. */
static void *read_section(struct file *file, struct file_section section)
{
	void *data;

	if (section.size > file->unread || section.offset > file->size - section.size)
		return NULL;
	file->unread -= section.size;
	data = mem_alloc(section.size, 1);
	if (pread(file->fd, data, section.size, (off_t)section.offset) == (ssize_t)section.size)
		return data;
	free(data);
	return NULL;
}

static bool has_feature(const struct file_header *head, unsigned int feature)
{
	return head->features[feature / 64] >> feature % 64 & 1;
}

static void read_features(struct header *header, struct file *file, const struct file_header *head)
{
	struct file_section entry = { head->data.offset + head->data.size, sizeof(entry) };

	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		autofree struct file_section *section = NULL;
		autofree void *data = NULL;

		if (!has_feature(head, feature))
			continue;
		section = read_section(file, entry);
		data = section ? read_section(file, *section) : NULL;
		if (data)
			read_feature(header, feature, bytes_of(data, section->size));
		header->ends_early |= !data;
		entry.offset += sizeof(entry);
	}
}

static bool read_attrs(struct header *header, struct file *file, const struct file_header *head)
{
	autofree void *data = read_section(file, head->attrs);
	struct bytes list = bytes_of(data, data ? head->attrs.size : 0);

	while (head->attr_size >= PERF_ATTR_SIZE_VER0 && list.left >= head->attr_size) {
		struct bytes attr =
			bytes_part(&list, head->attr_size - sizeof(struct file_section));
		struct file_section section = { 0 };
		autofree void *ids = NULL;

		bytes_copy(&list, &section, sizeof(section));
		ids = read_section(file, section);
		if (!ids)
			return false;
		attrs_add(&header->attrs, attr, bytes_of(ids, section.size));
	}
	return header->attrs.count;
}

const char *header_read(struct header *header, int fd, uint64_t file_size)
{
	struct file file = { fd, file_size, file_size };
	autofree struct file_header *head =
		read_section(&file, (struct file_section){ 0, sizeof(*head) });

	if (!head || head->size < sizeof(*head) || head->data.offset > file_size ||
	    !read_attrs(header, &file, head))
		return "is a perf.data that is cut off or damaged before its first record";
	lseek(fd, (off_t)head->data.offset, SEEK_SET);
	header->data_size = head->data.size ?: STREAM_TO_END;
	header->is_directory = has_feature(head, FEATURE_DIR_FORMAT);
	/* perf writes the data's size and the features when it exits. */
	header->ends_early = header->unfinished = !head->data.size;
	if (head->data.size)
		read_features(header, &file, head);
	return NULL;
}

static void take_attr(struct attrs *attrs, struct bytes body)
{
	struct bytes peek = body;
	uint32_t size = bytes_take(&peek, sizeof(uint32_t)) ? bytes_u32(&peek) : 0;
	struct bytes attr = bytes_part(&body, size);

	if (size >= PERF_ATTR_SIZE_VER0 && !body.overrun)
		attrs_add(attrs, attr, body);
}

static void take_update(struct attrs *attrs, struct bytes body)
{
	uint64_t kind = bytes_u64(&body);
	struct attr *attr = attrs_find(attrs, bytes_u64(&body));

	if (attr && kind == UPDATE_NAME)
		snprintf(attr->name, sizeof(attr->name), "%s", bytes_text(&body));
}

/* Each entry has an id, a ring buffer's index, a CPU and a tid. */
static void take_id_index(struct header *header, struct bytes body)
{
	for (uint64_t count = bytes_u64(&body); count && !body.overrun; count--) {
		uint64_t id = bytes_u64(&body);
		const struct attr *attr = attrs_find(&header->attrs, id);
		uint64_t cpu = bytes_take(&body, sizeof(uint64_t)) ? bytes_u64(&body) : 0;
		int tid = (int)bytes_u64(&body);

		if (!attr || attr_is_dummy(attr) || body.overrun)
			continue;
		if (tid == -1)
			attrs_mark_cpu_wide(&header->attrs, id);
		header->per_task |= tid != -1;
		if (cpu < MAX_CPUS && !header->cpus[cpu]) {
			header->cpus[cpu] = true;
			header->nr_cpus++;
		}
	}
}

/* perf writes the tracing data after the record, and simpleperf inside it. */
static void take_tracing_data(struct header *header, struct stream *stream, struct bytes body)
{
	uint32_t stated_size = bytes_u32(&body);
	autofree char *data = NULL;
	size_t size;
	FILE *to = mem_check(open_memstream(&data, &size));

	if (body.left > TRACING_DATA_PADDING)
		fwrite(body.at, 1, MIN(body.left, stated_size), to);
	else
		stream_take_payload(stream, stated_size, to);
	fclose(to);
	if (!header->tracepoints.usable)
		tracepoints_read(&header->tracepoints, bytes_of(data, size));
}

void header_take_record(struct header *header, const struct record *record, struct stream *stream)
{
	struct bytes body = record_body(record);
	uint32_t type = record->header.type;
	uint64_t first = type == RECORD_FEATURE || type == RECORD_AUXTRACE ? bytes_u64(&body) : 0;

	if (type == RECORD_ATTR) {
		take_attr(&header->attrs, body);
	} else if (type == RECORD_FEATURE && first != FEATURE_TRACING_DATA) {
		read_feature(header, first, body);
	} else if (type == RECORD_EVENT_UPDATE) {
		take_update(&header->attrs, body);
	} else if (type == RECORD_BUILD_ID) {
		read_build_id(header, record->header.misc, body);
	} else if (type == RECORD_ID_INDEX) {
		take_id_index(header, body);
	} else if (type == RECORD_TRACING_DATA) {
		take_tracing_data(header, stream, body);
	} else if (type == RECORD_AUXTRACE) {
		header->hardware_trace_bytes += first;
		stream_take_payload(stream, first, NULL);
	}
}
