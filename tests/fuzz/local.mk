# libFuzzer targets. tests/fuzz/run builds them with clang, in a build of their own below this one.
FUZZERS = tests/fuzz/argv tests/fuzz/guest tests/fuzz/policy tests/fuzz/record tests/fuzz/spec
EXTRA_PROGRAMS += $(FUZZERS)

fuzz_json = tests/fuzz/fuzz.h tests/fuzz/mutate.c
fuzz_invariants = tests/unit/invariants.c tests/unit/invariants.h

tests_fuzz_argv_SOURCES = tests/fuzz/argv.c tests/fuzz/fuzz.h
tests_fuzz_guest_SOURCES = tests/fuzz/guest.c tests/fuzz/fuzz.h \
	libexec/vmm/console.c libexec/vmm/session.c
tests_fuzz_policy_SOURCES = tests/fuzz/policy.c $(fuzz_json) $(fuzz_invariants)
tests_fuzz_record_SOURCES = tests/fuzz/record.c $(fuzz_json)
tests_fuzz_spec_SOURCES = tests/fuzz/spec.c $(fuzz_json) $(fuzz_invariants)

.PHONY: fuzz fuzz-smoke fuzzers clean-fuzz
fuzz:
	+$(top_srcdir)/tests/fuzz/run long fuzz-build $(FUZZ)

fuzz-smoke:
	+$(top_srcdir)/tests/fuzz/run smoke fuzz-build $(FUZZ)

fuzzers: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) LDFLAGS=-fsanitize=fuzzer $(FUZZERS)

distclean-local: clean-fuzz
clean-fuzz:
	rm -rf fuzz-build
