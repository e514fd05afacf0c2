// Criterion's runner loses a timeout's record when tests with different timeouts overlap. The runner runs no
// code of ours, so its leak check is off; each test's process and each daemon keep theirs.
#include <criterion/criterion.h>
#include <criterion/hooks.h>

static int is_runner;

ReportHook(PRE_ALL)(struct criterion_test_set *tests) {
    (void)tests;
    is_runner = 1;
}

int leak_check_is_off(void) __asm__("__lsan_is_turned_off");
int leak_check_is_off(void) {
    return is_runner;
}
