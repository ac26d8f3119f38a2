#include "system/containers.h"

#include "util/cgroup_name.h"
#include "util/cleanup.h"
#include "util/foreign.h"
#include "util/mem.h"
#include "util/text.h"

#include <glob.h>
#include <json-c/json.h>

#define MAX_FILE_BYTES (64 << 20)
#define MAX_NAME_BYTES 253
#define POD_UID_DIGITS 32
#define SANDBOX "POD" /* what Docker and CRI-O call the container that holds a pod's namespaces */

#define CONTAINERD_TASKS "/run/{,k3s/,k0s/}containerd/io.containerd.runtime.v2.task"
#define DOCKER_DATA "/var/{lib/docker,snap/docker/common/var-lib-docker}"
#define USER_DATA "/home/*/.local/share"
#define PODMAN_LISTS "/containers/storage/*-containers/{,volatile-}containers.json"

#define scoped_json __attribute__((cleanup(json_put_at))) struct json_object

struct search {
	struct cgroup *cgroup;
	struct names *names;
	const char *id;
	char *docker_data; /* if its configuration moves that */
};

/* Takes the names out of a file, which may also hold a container's environment. */
typedef void file_reader(struct search *search, const char *path);

static void json_put_at(struct json_object **object)
{
	json_object_put(*object);
}

/* FIFOs lie among these files. */
static struct json_object *read_json(const char *path)
{
	struct stat info;
	autoclose int fd = foreign_open(NULL, path, &info);

	return fd >= 0 && info.st_size <= MAX_FILE_BYTES ? json_object_from_fd(fd) : NULL;
}

static struct json_object *member(struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static const char *text_of(struct json_object *value)
{
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static void set_name(struct search *search, const char **name, const char *text)
{
	if (!*name && text && *text && strlen(text) <= MAX_NAME_BYTES)
		*name = names_add(search->names, text);
}

/* Each runtime has keys of its own for what the kubelet tells it. */
static void take_labels(struct search *search, struct json_object *labels)
{
	static const char *const keys[][3] = {
		{ "io.kubernetes.cri.container-name", "io.kubernetes.cri.sandbox-name",
		  "io.kubernetes.cri.sandbox-namespace" },
		{ "io.kubernetes.container.name", "io.kubernetes.pod.name",
		  "io.kubernetes.pod.namespace" },
	};
	struct cgroup *cgroup = search->cgroup;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		set_name(search, &cgroup->container, text_of(member(labels, keys[i][0])));
		set_name(search, &cgroup->pod, text_of(member(labels, keys[i][1])));
		set_name(search, &cgroup->namespace, text_of(member(labels, keys[i][2])));
	}
	set_name(search, &cgroup->container, text_of(member(labels, "nerdctl/name")));
	if (member(labels, "io.kubernetes.cri.sandbox-name"))
		set_name(search, &cgroup->container, SANDBOX);
}

static void read_docker_settings(struct search *search, const char *path)
{
	scoped_json *settings = read_json(path);
	const char *data = text_of(member(settings, "data-root"));

	if (data && !search->docker_data)
		search->docker_data = mem_strdup(data);
}

static void read_docker(struct search *search, const char *path)
{
	scoped_json *config = read_json(path);
	const char *name = text_of(member(config, "Name"));

	take_labels(search, member(member(config, "Config"), "Labels"));
	set_name(search, &search->cgroup->container, name ? name + (*name == '/') : NULL);
}

static void read_oci(struct search *search, const char *path)
{
	scoped_json *config = read_json(path);

	take_labels(search, member(config, "annotations"));
}

/* `ctr` makes the name that the user gives the container's id. */
static void read_ctr(struct search *search, const char *path)
{
	read_oci(search, path);
	set_name(search, &search->cgroup->container, basename(search->cgroup->path));
}

static void read_podman(struct search *search, const char *path)
{
	scoped_json *list = read_json(path);
	bool is_list = json_object_is_type(list, json_type_array);

	for (size_t i = 0; is_list && i < json_object_array_length(list); i++) {
		struct json_object *container = json_object_array_get_idx(list, i);
		struct json_object *names = member(container, "names");

		if (text_compare(text_of(member(container, "id")), search->id) == 0 &&
		    json_object_is_type(names, json_type_array))
			set_name(search, &search->cgroup->container,
				 text_of(json_object_array_get_idx(names, 0)));
	}
}

/* POD_NAMESPACE_CONTAINER-ID.log. None of the three can hold an underscore. */
static void read_log_name(struct search *search, const char *path)
{
	autofree char *copy = mem_strdup(basename(path));
	char *rest = copy;

	*strrchr(copy, '-') = '\0';
	set_name(search, &search->cgroup->pod, strsep(&rest, "_"));
	set_name(search, &search->cgroup->namespace, strsep(&rest, "_"));
	set_name(search, &search->cgroup->container, rest);
}

/* NAMESPACE_POD_UID */
static void read_pod_directory(struct search *search, const char *path)
{
	autofree char *copy = mem_strdup(basename(path));
	char *rest = copy;

	set_name(search, &search->cgroup->namespace, strsep(&rest, "_"));
	set_name(search, &search->cgroup->pod, strsep(&rest, "_"));
}

/* In a container that shares the machine's pids, the machine's files are under its init's root. */
static bool find_files(const char *pattern, glob_t *found)
{
	autofree char *through_init = mem_format("/proc/1/root%s", pattern);

	return !glob(pattern, GLOB_BRACE, NULL, found) ||
	       !glob(through_init, GLOB_BRACE, NULL, found);
}

__attribute__((format(printf, 3, 4))) static void
read_files(struct search *search, file_reader *read, const char *format, ...)
{
	autofree char *pattern = NULL;
	va_list arguments;
	glob_t found;

	va_start(arguments, format);
	pattern = mem_vformat(format, arguments);
	va_end(arguments);
	if (!find_files(pattern, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		read(search, found.gl_pathv[i]);
	globfree(&found);
}

static void find_by_id(struct search *search)
{
	const struct cgroup *cgroup = search->cgroup;
	const char *id = search->id;

	read_files(search, read_docker_settings, "/etc/docker/daemon.json");
	read_files(search, read_docker, "%s/containers/%s/config.v2.json",
		   search->docker_data ?: DOCKER_DATA, id);
	free(search->docker_data);
	search->docker_data = NULL;
	if (!cgroup->container)
		read_files(search, read_oci,
			   "{" CONTAINERD_TASKS
			   "/*/%s,/run/containers/storage/*-containers/%s/userdata}/config.json",
			   id, id);
	if (!cgroup->container)
		read_files(search, read_log_name, "/var/log/containers/*_*_*-%s.log", id);
	if (!cgroup->container)
		read_files(search, read_podman, "/var/lib" PODMAN_LISTS);
	if (cgroup->container || !text_starts_with(cgroup->path, "/user.slice/"))
		return;
	read_files(search, read_docker, USER_DATA "/docker/containers/%s/config.v2.json", id);
	read_files(search, read_podman, USER_DATA PODMAN_LISTS);
}

/* It follows "pod" in the path, where systemd writes its dashes as underscores. To be freed. */
static char *pod_uid(const char *path)
{
	for (const char *at = path; (at = strstr(at, "pod"));) {
		size_t length = strspn(at += strlen("pod"), "0123456789abcdef-_");
		char *uid = length >= POD_UID_DIGITS ? mem_check(strndup(at, length)) : NULL;

		for (char *dash = uid; dash && (dash = strchr(dash, '_'));)
			*dash = '-';
		if (uid)
			return uid;
	}
	return NULL;
}

/* /NAMESPACE/ID, in the characters that containerd allows, which mean nothing to glob(). */
static bool may_be_of_ctr(const char *path)
{
	const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/";

	return !path[strspn(path, allowed)] && !strstr(path, ".slice/") && *path &&
	       strchr(path + 1, '/') == strrchr(path, '/');
}

bool cgroup_may_be_container(const char *path)
{
	autofree char *id = cgroup_container_id(path), *uid = pod_uid(path);

	return id || uid || may_be_of_ctr(path);
}

/* A container inside another, as in kind, has its files in there. It gets the outer one's name. */
static void find_innermost(struct search search)
{
	autofree char *path = mem_strdup(search.cgroup->path);

	for (char *id; !search.cgroup->container && (id = cgroup_container_id(path)); free(id)) {
		search.id = id;
		find_by_id(&search);
		*strstr(path, id) = '\0';
	}
}

bool container_find_names(struct cgroup *cgroup, struct names *names)
{
	autofree char *id = cgroup_container_id(cgroup->path), *uid = pod_uid(cgroup->path);
	struct search search = { .cgroup = cgroup, .names = names };

	if (id)
		find_innermost(search);
	else if (may_be_of_ctr(cgroup->path))
		read_files(&search, read_ctr, CONTAINERD_TASKS "%s/config.json", cgroup->path);
	if (uid && !cgroup->pod)
		read_files(&search, read_pod_directory, "/var/log/pods/*_*_%s", uid);
	return (!id || cgroup->container) && (!uid || cgroup->pod);
}

bool containers_are_possible(void)
{
	glob_t found;

	if (!find_files(
		    "/{run/{{,k3s/,k0s/}containerd,docker,containers,libpod,user/*/containers},var/log/pods}",
		    &found))
		return false;
	globfree(&found);
	return true;
}
