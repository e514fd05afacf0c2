// The command line itself, named arrays, the control verbs, and the private daemon.
#include "tests/ppctl/shell.h"

#include <unistd.h>

#define ENDLESS "kernel spin(index i, long x[]) { while (x[i] >= 0) x[i] ^= 1; }\n"
#define UNTIL(condition) "for i in $(seq 600); do " condition " && break; sleep 0.05; done; "

Test(usage, is_explained) {
    PRINTS("ppctl --version", "ppctl " PPD_VERSION);
    PRINTS("ppctl --help | grep -c -e '^  reduce ' -e '^  ppctl reduce '", "2");
    PRINTS("ppctl scan --help | grep -c '^  --exclusive'", "1");
    MISUSED("ppctl", "a verb is missing");
    MISUSED("ppctl redcue sum [1]", "did you mean 'reduce'?");
    MISUSED("ppctl reduce summ [1]", "did you mean 'sum'?");
    MISUSED("ppctl reduce sum [1] --jsno", "did you mean '--json'?");
    MISUSED("ppctl reduce sum [1] --exclusive", "reduce does not take --exclusive");
    MISUSED("ppctl reduce sum [1] --on tpu", "no device is called 'tpu'");
    MISUSED("ppctl reduce sum [1] --type", "--type needs a value");
    MISUSED("ppctl reduce sum", "reduce takes OP INPUT");
}

LONE_TEST(named, last_between_commands) {
    PRINTS("ppctl put w [1,2,3] --mode 640; ppctl run fill x=@w value=2 -o /dev/null; ppctl get w --json",
           "{\"w\": [2, 2, 2]}");
    PRINTS("ppctl ls | awk '$1 == \"w\" { print $2, $3, $NF }'", "i64 3 640");
    PRINTS("ppctl put copy @w; ppctl rm w; ppctl reduce sum @copy", "6");
    PRINTS("ppctl run $ROOT/examples/saxpy.pp a=1 x=@copy y=zeros:3 -o y=/dev/null", "squares = 12.0");
    REFUSES("ppctl put copy [1]", "copy");
    REFUSES("ppctl get w", "w");
    REFUSES("ppctl rm w copy", "w");
    PRINTS("ppctl ls --json", "{\"names\":[]}");
}

LONE_TEST(control, shows_the_daemon) {
    PRINTS("ppctl status | grep -c -e '^ppd " PPD_VERSION "' -e '^cpu '", "2");
    PRINTS("ppctl status --json | $PYTHON -c 'import json; print(json.load(open(0))[\"version\"])'",
           PPD_VERSION);
    PRINTS("ppctl top | grep -c 'PID  USER'", "1");
    PRINTS("ppctl metrics | grep -q '^# TYPE ppd_' && echo found", "found");
    PRINTS("ppctl reduce sum [1] && ppctl trace -o t.json && $PYTHON -c 'import json;"
           "print(any(\"reduce\" in e[\"name\"] for e in json.load(open(0))[\"traceEvents\"]))' <t.json",
           "1\nTrue");
    REFUSES("ppctl cancel 123456", "123456");
    REFUSES("ppctl status --socket none.sock", "none.sock");
}

LONE_TEST(control, cancel_and_interrupt_end_a_job) {
    write_file("spin.pp", ENDLESS);
#define START_SPINNING "set -m; ppctl run spin.pp x=[0] & " UNTIL("ppctl jobs | grep spin >job")
    REFUSES(START_SPINNING "ppctl cancel $(awk '{ print $1 }' job); wait $!", "cancel");
    PRINTS(START_SPINNING
           "kill -INT $!; wait $! || echo $?;" UNTIL("! ppctl jobs | grep spin >job") "cat job",
           "130");
}

CPU_TEST(control, a_deadline_ends_a_job) {
    write_file("spin.pp", ENDLESS);
    REFUSES("ppctl run spin.pp x=[0] --deadline 0.2 --priority -1", "deadline");
    MISUSED("ppctl run spin.pp x=[0] --deadline 0", "number of seconds");
}

#define NO_DAEMON "unset PPD_SOCKET; export XDG_RUNTIME_DIR=$PWD; "

Test(private_daemon, serves_jobs_and_ends_with_ppctl, .timeout = 600) {
    if (access("/run/ppd/ppd.sock", F_OK) == 0)
        cr_skip_test("this machine has a system daemon");
    PRINTS(NO_DAEMON "ppctl reduce sum [1,2,3] --on cpu 2>&1", "6");
    REFUSES(NO_DAEMON "ppctl status", "needs a lasting daemon");
    REFUSES(NO_DAEMON "ppctl reduce sum @x", "Named arrays need a lasting daemon");
    REFUSES("PPD_SOCKET=none.sock ppctl reduce sum [1]", "none.sock");
    write_file("spin.pp", ENDLESS);
    PRINTS(
        NO_DAEMON "ppctl run spin.pp x=[0] --on cpu & " UNTIL(
            "read -r d _ </proc/$!/task/$!/children; test "
            "\"$d\"") "sleep 0.5; kill -KILL $!; " UNTIL("! grep -qs 'State:.[RSD]' /proc/$d/status") "grep "
                                                                                                      "-qs "
                                                                                                      "'State"
                                                                                                      ":.["
                                                                                                      "RSD]' "
                                                                                                      "/proc/"
                                                                                                      "$d/"
                                                                                                      "status"
                                                                                                      " || "
                                                                                                      "echo "
                                                                                                      "ended",
        "ended");
}
