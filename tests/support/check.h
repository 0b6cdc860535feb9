/* cmocka, with what most of Faro's tests need beside it. */
#pragma once

#include <faro/core.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* For a call that takes `&err`: fails the test with the library's message. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        faro_error err = {};                                                                       \
        if ((call) != FARO_OK) {                                                                   \
            fail_msg("%s", err.message);                                                           \
            __builtin_unreachable();                                                               \
        }                                                                                          \
    } while (0)

/* For a call that takes `&err`: it must give `status`, with `text` in its message. */
#define assert_fails(call, status, text)                                                           \
    do {                                                                                           \
        faro_error err = {};                                                                       \
        assert_int_equal((call), (status));                                                        \
        assert_contains(err.message, (text));                                                      \
    } while (0)

void assert_contains(const char *text, const char *part);

/* A cmocka setup and teardown: *state is the path of a new, empty directory. */
int temp_dir_setup(void **state);
int temp_dir_teardown(void **state);
#define temp_dir_test(test) cmocka_unit_test_setup_teardown(test, temp_dir_setup, temp_dir_teardown)

/* Regular files at any depth. */
size_t count_files(const char *directory);

/* The next number of a seeded sequence. */
uint64_t random_next(uint64_t *seed);
