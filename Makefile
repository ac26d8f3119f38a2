# `make` builds build/kwork. docs/install.md and docs/development.md list the other targets.

VERSION := 0.2.0
BUILD := build

CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin" command -v bpftool || echo /usr/sbin/bpftool)
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

CFLAGS ?= -O2 -g
WERROR :=
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-unused-parameter
HOST_FLAGS := -std=gnu11 -D_GNU_SOURCE -DKWORK_VERSION='"$(VERSION)"' -pthread $(WARNINGS) \
	-DKWORK_PAGES='"$(BUILD)/html"' -Isrc -Ibpf -isystem $(BUILD)/bpf -isystem $(BUILD)/proto
BPF_INCLUDE ?= /usr/include/$(shell uname -m)-linux-gnu
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Wno-unused-parameter -Ibpf -Ivmlinux \
	-Isrc -I$(BUILD)/bpf -idirafter $(BPF_INCLUDE)
LIBS := -lbpf -ldw -lelf -levent_extra -levent_core -ljson-c -llzma -lncursesw -ltinfo -lprotobuf-c -ltraceevent -lz -lzstd

# libiberty has functions of its own under the C library's names, and with other arguments.
LIBS += -lc -liberty

SOURCES := $(sort $(shell find src -name '*.c'))
PROTO_OBJECTS := $(BUILD)/proto/pprof.pb-c.o
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(PROTO_OBJECTS)
BPF_SOURCES := $(sort $(wildcard bpf/*/*.bpf.c))
RUNTIMES := $(sort $(patsubst src/runtimes/%/walk.h,%,$(wildcard src/runtimes/*/walk.h)))
RUNTIME_HEADERS := $(BUILD)/bpf/runtime_list.h $(BUILD)/bpf/runtime_walks.h
GENERATED := $(RUNTIME_HEADERS) $(BUILD)/bpf/system_calls.h $(BUILD)/bpf/kwork.skel.h $(BUILD)/proto/pprof.pb-c.h

# `make deps run` must finish its first goal before it looks at the second.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
AFTER_DEPS := deps
endif
JOBS = $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE = $(MAKE) --no-print-directory $(JOBS)

# These goals build in a sub-make, which is still parallel. No other goal may write its files meanwhile.
ifneq ($(filter run static test test-quick test-full fuzz bench,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

.PHONY: all deps run clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/kwork

deps:
	@SUDO="$(SUDO)" scripts/install-packages build \
		$(if $(filter-out deps run all install static dist deb,$(MAKECMDGOALS)),test) \
		$(if $(filter deb test-full,$(MAKECMDGOALS)),deb) \
		$(if $(filter bench test-full,$(MAKECMDGOALS)),peers) \
		$(if $(filter test-full,$(MAKECMDGOALS)),full)

run: $(AFTER_DEPS)
	+@$(SUBMAKE) -s all
	$(SUDO) $(BUILD)/kwork top -T 3

clean:
	rm -rf $(BUILD)

# Only the tests set WERROR=-Werror. They compile again each object that was compiled without it.
MARK_UNCHECKED = $(if $(WERROR),rm -f,touch) $@.unchecked
ifneq ($(WERROR),)
$(basename $(shell find $(addprefix $(BUILD)/,bpf src tests) -name '*.unchecked' 2>/dev/null)): FORCE
endif

$(BUILD)/kwork: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<
	@$(MARK_UNCHECKED)

# The commit, which a source archive carries in a file. It is written only when it changes.
$(BUILD)/revision: FORCE
	@mkdir -p $(@D)
	@{ cat revision || git --git-dir=.git describe --always --dirty || echo unknown; } 2>/dev/null >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

%/src/main.o: HOST_FLAGS += -DKWORK_REVISION='"$(shell cat $(BUILD)/revision)"'
$(BUILD)/src/main.o $(BUILD)/sanitized/src/main.o: $(BUILD)/revision

# These objects hold VERSION.
$(foreach tree,$(BUILD) $(BUILD)/sanitized,$(addprefix $(tree)/src/,main.o json/line.o serve/metrics.o)): Makefile

# The assembler reads these, which the compiler's list of dependencies does not know.
$(BUILD)/src/view/profile/flame.o $(BUILD)/sanitized/src/view/profile/flame.o: $(BUILD)/html/profile.html
$(BUILD)/src/view/page/page.o $(BUILD)/sanitized/src/view/page/page.o: $(BUILD)/html/why.html

$(BUILD)/html/%.html: src/view/page/web/%.html scripts/bundle-page $(shell find src/view/page/web -type f)
	@mkdir -p $(@D)
	scripts/bundle-page $< >$@

# X(NAME) for each system call of the target architecture.
$(BUILD)/bpf/system_calls.h: | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -dM -E -include asm/unistd.h - </dev/null | \
		sed -n '/__NR_syscalls/d; s/^.define __NR_\([a-z0-9_]*\) .*/X(\1)/p' | sort >$@

# Each folder of src/runtimes/ is a runtime, and no other file lists them.
$(BUILD)/bpf/runtime_list.h: $(RUNTIMES:%=src/runtimes/%/walk.h)
	@mkdir -p $(@D)
	echo '#define RUNTIME_LIST(X) $(foreach name,$(RUNTIMES),X($(name)))' >$@

$(BUILD)/bpf/runtime_walks.h: $(RUNTIMES:%=src/runtimes/%/walk.h)
	@mkdir -p $(@D)
	printf '#include "%s"\n' $(^:src/%=%) >$@

$(BUILD)/proto/%.pb-c.c $(BUILD)/proto/%.pb-c.h: src/view/profile/%.proto | $(AFTER_DEPS)
	@mkdir -p $(@D)
	protoc-c -Isrc/view/profile --c_out=$(@D) $<

$(BUILD)/proto/%.o: $(BUILD)/proto/%.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/%.bpf.o: %.bpf.c | $(RUNTIME_HEADERS) $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) $(WERROR) -MMD -MP -c -o $@ $<
	@$(MARK_UNCHECKED)

$(BUILD)/bpf/kwork.linked.o: $(BPF_SOURCES:%.c=$(BUILD)/%.o)
	$(BPFTOOL) gen object $@ $^

# The markers keep clang-tidy out of generated code.
%.skel.h: %.linked.o
	{ echo '// NOLINTBEGIN' && $(BPFTOOL) gen skeleton $< name $(notdir $*) && echo '// NOLINTEND'; } >$@

include packaging/packaging.mk tests/tests.mk

-include $(shell find $(addprefix $(BUILD)/,bpf src tests sanitized threaded fuzzed) -name '*.d' 2>/dev/null)
