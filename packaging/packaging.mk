# The targets that install and pack, included by the Makefile.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(DATADIR)/zsh/site-functions

COMMANDS := why top report latency timehist profile blame offcpu record diff serve check
PAGES := kwork.1 $(COMMANDS:%=kwork-%.1)
UNITS := kwork-serve.service kwork-record.service
DOCS := README.md CHANGELOG.md $(wildcard docs/*.md docs/*.png) packaging/alerts.yml packaging/dashboard.json
ARCHIVE := kwork-$(VERSION)
SHIPPED := .ci .clang-format .clang-tidy .gitignore CHANGELOG.md LICENSE Makefile README.md bpf debian docs packaging \
	scripts src tests vmlinux

.PHONY: pages install uninstall static dist deb

pages: $(PAGES:%=$(BUILD)/man/%)

# A page is the command's --help and some prose, so the two cannot disagree.
$(BUILD)/man/%.1: $(BUILD)/kwork packaging/make-page $(wildcard packaging/*.h2m)
	@mkdir -p $(@D)
	packaging/make-page $< $(patsubst kwork-%,%,$(filter kwork-%,$*)) >$@

install: all pages
	install -D -m 755 $(BUILD)/kwork '$(DESTDIR)$(BINDIR)/kwork'
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/man/man1' $(PAGES:%=$(BUILD)/man/%)
	install -D -m 644 packaging/completion.bash '$(DESTDIR)$(DATADIR)/bash-completion/completions/kwork'
	install -D -m 644 packaging/completion.zsh '$(DESTDIR)$(ZSHDIR)/_kwork'
	install -D -m 644 -t '$(DESTDIR)$(UNITDIR)' $(UNITS:%=packaging/%)
	cd '$(DESTDIR)$(UNITDIR)' && sed -i 's|^ExecStart=kwork|ExecStart="$(BINDIR)/kwork"|' $(UNITS)
	for doc in $(DOCS); do install -D -m 644 $$doc '$(DESTDIR)$(DATADIR)/doc/kwork/'$$doc || exit; done

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/kwork' '$(DESTDIR)$(ZSHDIR)/_kwork' \
		'$(DESTDIR)$(DATADIR)/bash-completion/completions/kwork' \
		$(PAGES:%='$(DESTDIR)$(DATADIR)/man/man1/%') $(UNITS:%='$(DESTDIR)$(UNITDIR)/%')
	rm -rf '$(DESTDIR)$(DATADIR)/doc/kwork'

static: $(AFTER_DEPS)
	+@$(SUBMAKE) -s $(BUILD)/static/kwork

# The linker warns of each function that would open a shared library. Only host names in --listen
# and --debuginfod come to that.
$(BUILD)/static/kwork: $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -static -s -pthread -o $@ $^ $(LIBS) -lbz2 2>$@.log || { cat $@.log; false; }

dist: $(BUILD)/revision
	tar -c --sort=name --owner=0 --group=0 --transform 's,^$(BUILD)/,,;s,^,$(ARCHIVE)/,' \
		-z -f $(BUILD)/$(ARCHIVE).tar.gz $(SHIPPED) $(BUILD)/revision

deb: dist $(AFTER_DEPS)
	rm -rf $(BUILD)/deb && mkdir $(BUILD)/deb
	tar -x -f $(BUILD)/$(ARCHIVE).tar.gz -C $(BUILD)/deb
	cd $(BUILD)/deb/$(ARCHIVE) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	@ls $(BUILD)/deb/*.deb
