// run, reduce, scan and check.
#include "tests/ppctl/shell.h"

DEVICE_TEST(reduce, has_every_operator) {
    PRINTS("for op in sum product min max and or xor all any; do ppctl reduce $op [3,6,7] --on $ON; done | "
           "xargs",
           "16 126 3 7 2 7 2 true true");
    PRINTS("for op in min fmin fmax; do ppctl reduce $op [2,nan,-1.5] --on $ON; done | xargs",
           "nan -1.5 2.0");
}

CPU_TEST(reduce, types_its_result) {
    PRINTS("ppctl reduce sum [100,100] --input-type i8", "200");
    PRINTS("ppctl reduce sum [0.1,0.2] --type f32 --json", "{\"result\": 0.30000001192092896}");
    PRINTS("ppctl reduce sum [[1,2],[3,4]] --type int2", "[4, 6]");
    PRINTS("ppctl reduce sum [1+2j,3] --json", "{\"result\": [4.0, 2.0]}");
    PRINTS("ppctl reduce sum []", "0");
    PRINTS("ppctl reduce sum [1,2] -o total.txt; cat total.txt", "3");
    REFUSES("ppctl reduce xor [1.5]", "f64");
}

DEVICE_TEST(scan, runs_both_ways) {
    PRINTS("seq 4 | ppctl scan sum - --on $ON", "[1, 3, 6, 10]");
    PRINTS("ppctl scan sum [100,28,1] --exclusive --input-type i8 --type i32 --json --on $ON",
           "{\"result\": [0, 100, 128]}");
    PRINTS("ppctl scan sum [[1,2],[3,4]] -o - --on $ON | ppctl scan sum - --on $ON", "[[1, 4], [10, 20]]");
}

CPU_TEST(run, binds_by_name_and_prints_results) {
    PRINTS("ppctl run $ROOT/examples/saxpy.pp a=2 x=[1,2,3] y=[10,20,30]",
           "y = [12.0, 24.0, 36.0]\nsquares = 2016.0");
    PRINTS("seq 3 >x.txt; ppctl run $ROOT/examples/saxpy.pp saxpy a=2 x=x.txt y=zeros:3 -o y=y.npy --range "
           "1:3 --json;"
           "show y.npy",
           "{\"squares\": 52.0}\nf32 [0.0, 4.0, 6.0]");
    write_file("p.pp", "struct pair { int id; float2 at; };\n"
                       "kernel say(index i, const pair p[]) { printf(\"id %d\\n\", p[i].id); }\n"
                       "graph last(const pair p[], int k = 1, out pair found, out int ids[k]) {\n"
                       "    found = p[len(p) - k];\n"
                       "    ids[0] = found.id;\n"
                       "}\n");
    PRINTS("ppctl run p.pp 'p=[{1,[2,3]},{4,[5,6]}]' --json",
           "{\"found\": {\"id\": 4, \"at\": [5.0, 6.0]}, \"ids\": [4]}");
    PRINTS("ppctl run p.pp say 'p=[{7,[0,0]}]'", "id 7");
}

CPU_TEST(run, makes_zeros_of_vectors) {
    write_file("v.pp", "kernel mark(index i, int2 v[]) { v[i].x = 1; }\n");
    PRINTS("ppctl run v.pp v=zeros:1; ppctl run v.pp v=zeros:1x2", "v = [[1, 0]]\nv = [[1, 0]]");
    REFUSES("ppctl run v.pp v=zeros:1x3", "needs a last dimension of 2");
}

CPU_TEST(run, decides_generic_types) {
    PRINTS("ppctl run dot x=[1,2] y=[0.5,1]", "result = 2.5");
    PRINTS("ppctl run fill x=zeros:2x2 value=7", "x = [[7, 7], [7, 7]]");
    PRINTS("ppctl run fill x=zeros:2 value=0.1 --type f32 --json",
           "{\"x\": [0.10000000149011612, 0.10000000149011612]}");
    PRINTS("ppctl run bincount x=[0,2,2] bins=zeros:3", "bins = [1, 0, 2]");
    PRINTS("ppctl scan sum [0.1,0.1] --type f32 -o x.npy; ppctl run count x=x.npy value=0.1", "n = 1");
}

CPU_TEST(run, makes_evident_outputs) {
    PRINTS("ppctl run gather x=[1.5,2.5] indices=[1,1,0]", "y = [2.5, 2.5, 1.5]");
    PRINTS("ppctl run compact x=[5,6,7] keep=[1,0,1]", "y = [5, 7]\nn = 2");
    PRINTS("ppctl run argsort x=[30,10,20]", "order = [1, 2, 0]");
    PRINTS("ppctl run 'segmented_reduce<max>' x=[1,5,2] offsets=[0,2,3]", "y = [5, 2]");
    PRINTS("ppctl run exclusive_scan x=[1,2] y=zeros:3", "y = [0, 1, 3]");
}

CPU_TEST(run, names_what_is_wrong) {
    write_file("k.pp",
               "kernel pick(index i, float y[], const float x[], int offset) { y[i] = x[i + offset]; }\n");
    REFUSES("ppctl run k.pp y=zeros:2 x=[1,2] offset=1 -o y=y.npy || { test ! -e y.npy && exit 1; }",
            "k.pp:1");
    REFUSES("ppctl run k.pp y=zeros:2", "missing: x=ARRAY offset=VALUE");
    REFUSES("ppctl run k.pp y=zeros:2 x=[1,2] ofset=1", "did you mean 'offset'?");
    REFUSES("ppctl run k.pp y=zeros:2 x=[1,2] offset=1.5", "offset: '1.5' does not fit i32");
    REFUSES("ppctl run k.pp y=zeros:2 x=[[1,2],[3,4]] offset=0", "x: the shape is (2, 2)");
    REFUSES("ppctl run k.pp y=2 x=[1,2] offset=0", "y is an array");
    REFUSES("ppctl run k.pp y=zeros:2 x=[1,2] offset=0 -o x=x.npy", "x is only read");
    REFUSES("ppctl run k.pp pik y=zeros:2", "pick");
    REFUSES("ppctl run argsrot x=[1]", "argsort");
    REFUSES("ppctl run absent.pp", "absent.pp: No such file");
    MISUSED("ppctl run k.pp y=zeros:2 y=zeros:2", "y is given twice");
    MISUSED("ppctl run k.pp y=zeros:2 x=[1,2] offset=0 --range 1:x", "is not a range");
}

LONE_TEST(run, never_changes_an_input) {
    PRINTS("seq 2 >x.txt; ln x.txt same.txt; ppctl run fill x=x.txt value=0; cat x.txt", "x = [0, 0]\n1\n2");
    REFUSES("ppctl scan sum x.txt -o same.txt", "same.txt is an input");
    PRINTS("ppctl put kept [1,2]; ppctl scan sum @kept; ppctl get kept; ppctl rm kept", "[1, 3]\n[1, 2]");
}

CPU_TEST(check, points_at_the_error) {
    PRINTS("ppctl check $ROOT/examples/pi.pp", "");
    write_file("bad.pp", "kernel k(index i, float y[]) {\n    y[i] = z;\n}\n");
    REFUSES("ppctl check bad.pp", "bad.pp:2:12: ");
}

CPU_TEST(explain, keeps_names_as_text) {
    PRINTS("cp $ROOT/examples/pi.pp $'a\"\\e.pp'; ppctl explain a*.pp darts=9 --dot | grep -o "
           "'label=\"throw[^:]*'",
           "label=\"throw_darts (a\\\"?.pp");
    PRINTS("ppctl explain a*.pp darts=9 --json | grep -c '\"totals\"'", "1");
}

CPU_TEST(examples, cg_takes_a_matrix_market_file) {
    write_file("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 2\n2 1 -1\n2 2 2\n");
    PRINTS("ppctl run $ROOT/examples/cg.pp cg start=a.mtx col=a.mtx val=a.mtx b=[3,3]",
           "x = [3.0, 3.0]\nsteps = 1");
}

CPU_TEST(examples, pi_is_close) {
    PRINTS("ppctl run $ROOT/examples/pi.pp darts=1000000 | cut -c -8", "pi = 3.1");
}

CPU_TEST(examples, a_file_gives_the_bits_of_the_tree) {
    PRINTS("$PYTHON $ROOT/scripts/check-large --count 1000003 | grep -c 'thread.*the same bits'", "8");
}
