// Lists, tables and Matrix Market files. None of these tests compiles a kernel.
#include "tests/ppctl/shell.h"

#include <math.h>

#define READS(contents, words, expected) (write_file("t.csv", contents), PRINTS("show t.csv" words, expected))
#define REJECTS(contents, words, message) \
    (write_file("t.csv", contents), REFUSES("show t.csv" words, message))

CPU_TEST(lists, take_the_narrowest_type) {
    PRINTS("show [1,-2,0x10]", "i64 [1, -2, 16]");
    PRINTS("show '[1, 2.5, -0, 1e3, inf, nan]'", "f64 [1.0, 2.5, -0.0, 1000.0, inf, nan]");
    PRINTS("show [true,False]", "bool [true, false]");
    PRINTS("show [1,2-3j]", "c128 [1.0+0.0j, 2.0-3.0j]");
    PRINTS("show []", "i64 []");
    PRINTS("show -5", "i64 [-5]");
    PRINTS("show '[[1 2] [3 4],]'", "i64 [[1, 2], [3, 4]]");
    PRINTS("show [18446744073709551615,0.5]", "f64 [1.8446744073709552e+19, 0.5]");
    REFUSES("show [1,18446744073709551615]", "does not fit i64");
}

CPU_TEST(lists, follow_a_given_type) {
    PRINTS("show [18446744073709551615,1e3] --input-type u64", "u64 [18446744073709551615, 1000]");
    PRINTS("show [[1,2,3],[4,5,6]] --input-type int3", "vec<i32,3> [[1, 2, 3], [4, 5, 6]]");
    PRINTS("show [[1,2],[3,4]] --input-type c64", "c64 [1.0+2.0j, 3.0+4.0j]");
    PRINTS("show '[{\"a\": 1, \"b\": [2, 3]}, {4, [5, 6]}]' --input-type '{a: i8, b: f32[2]}'",
           "{a:i8,b:f32[2]} [{a: 1, b: [2.0, 3.0]}, {a: 4, b: [5.0, 6.0]}]");
    REFUSES("show '[{b: 1, a: 2}]' --input-type '{a:i8,b:i8}'", "expected the field 'a'");
    REFUSES("show [128] --input-type i8", "'128' does not fit i8");
    REFUSES("show [-1] --input-type u8", "'-1' does not fit u8");
    REFUSES("show [1.00000000000000000000001] --input-type i32", "does not fit i32");
    REFUSES("show [1e39] --input-type f32", "does not fit f32");
    REFUSES("show [65520] --input-type f16", "does not fit f16");
    REFUSES("show [[1,2]] --input-type float3", "takes 3 values");
}

// Each decimal lies just above a tie, onto which a wider type would first round it.
CPU_TEST(lists, round_once) {
    PRINTS("show [1.00000005960464477539062500001] --input-type f32", "f32 [1.0000001]");
    PRINTS("show [1.00048828125000000000000000001,1.00048828125] --input-type f16", "f16 [1.001, 1.0]");
    PRINTS("show [1.00390625000000000000000000001] --input-type bf16", "bf16 [1.01]");
}

CPU_TEST(lists, that_are_wrong) {
    REFUSES("show [1,2", "expected ']'");
    REFUSES("show [1,,2]", "expected a number at ',2]'");
    REFUSES("show [1,2]3", "expected nothing more");
    REFUSES("show [1,two]", "'two' is not a number");
    REFUSES("show [[1,2],[3]]", "a list of 1 follows lists of 2");
    REJECTS("[1,\n 2,\n x]\n", "", "t.csv: line 3: 'x' is not a number");
}

CPU_TEST(tables, in_ordinary_forms) {
    static const char *const files[] = {
        "id,v\n1,1.5\n2,-2\n",
        "\xef\xbb\xbfid,v\r\n1,1.5\r\n2,-2",
        "id,v\r1,1.5\r2,-2\r",
        "id;v\n1;1,5\n2;-2\n",
        "id\tv\n1\t1.5\n2\t-2\n",
        "id   v\n 1  1.5\n 2   -2\n",
        "\"id\",\"V\"\n\"a, \"\"b\"\"\",\"1.5\"\n\"two\nlines\", -2 \n",
        "# made today\n\nid,v,\n1,1.5,\n,,\n# between\n2,-2,\n\n",
        "Results, 2024\n\nid,v\n1,1.5\n2,-2\n",
        "# id,v\n1,1.5\n2,-2\n",
        "sep=;\nid;v\n1;1.5\n2;-2\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        READS(files[i], ":v", "f64 [1.5, -2.0]");
    READS(files[0], ":2", "f64 [1.5, -2.0]");
    READS(files[0], ":v,id", "f64 [[1.5, 1.0], [-2.0, 2.0]]");
    PRINTS("iconv -t UTF-16 t.csv | show -:v", "f64 [1.5, -2.0]");
    READS("unit price\n1\n2  # euros\n", "", "i64 [1, 2]");
    READS("Report\n\nprice\n1\n\u22122\n", "", "i64 [1, -2]");
    READS(",0\n0,5\n1,6\n", ":2", "i64 [5, 6]");
    READS("1 2 3\n", "", "i64 [1, 2, 3]");
    READS("1.0 2\n3 4.5D+01\n", "", "f64 [[1.0, 2.0], [3.0, 45.0]]");
    READS("1.000000000000000000e+02\n", " --input-type i8", "i8 [100]");
    READS("place,2020\na,7\n", ":2020", "i64 [7]");
    READS("b,note,a\n1,x,2\n", " --input-type '{a:i8,b:f32}'", "{a:i8,b:f32} [{a: 2, b: 1.0}]");
    READS("", "", "i64 []");
    PRINTS("seq 100000 | show - | tail -c 15", "99999, 100000]");
}

LONE_TEST(tables, of_random_decimals_round_as_strtod_does) {
    enum { COUNT = 20000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(NULL);
    static double doubles[COUNT];
    static float floats[COUNT];
    for (int i = 0; i < COUNT; i++) {
        size_t start = text->len;
        double size = pow(10, g_rand_int_range(random, -12, 12));
        g_string_append_printf(text, "%.*f\n", g_rand_int_range(random, 0, 20),
                               g_rand_double_range(random, -size, size));
        doubles[i] = strtod(text->str + start, NULL);
        floats[i] = strtof(text->str + start, NULL);
    }
    write_file("t.txt", text->str);
    PRINTS("ppctl put doubles t.txt && ppctl put floats t.txt --input-type f32", "");
    pp_array *read;
    OK(pp_array_open(test_client, "doubles", &read));
    EXPECT_BYTES(read, doubles, sizeof doubles);
    OK(pp_array_open(test_client, "floats", &read));
    EXPECT_BYTES(read, floats, sizeof floats);
    PRINTS("ppctl get floats -o - >a.npy; ppctl get floats | ppctl put again - --input-type f32;"
           "ppctl get again -o - | cmp - a.npy && ppctl rm doubles floats again",
           "");
}

CPU_TEST(tables, that_are_ambiguous) {
    REJECTS("id,v\n1,2\n", "", "has 2 columns, 'id, v': pick one, as in 'FILE:id'");
    REJECTS("v,v\n1,2\n", ":v", "names several columns");
    REJECTS("1,5\n2,25\n", "", "could be two columns, or one with decimal commas");
    READS("1,5\n2,25\n", " --decimal-mark ,", "f64 [1.5, 2.25]");
    READS("1,5\n2,25\n", ":1,2", "i64 [[1, 5], [2, 25]]");
    REJECTS("id,v\n1,\"1,234\"\n", ":v", "line 2: ',' in a number could mark fractions or thousands");
    REJECTS("id;v\n1;1.234\n2;1,5\n", ":v", "line 3: column 2: '1,5' mixes points and commas");
    REJECTS("id;v\n1;2.000\n2;30\n", ":v", "'.' in a number could mark fractions or thousands");
    READS("id;v\n1;2.000\n2;30\n", ":v --decimal-mark .", "f64 [2.0, 30.0]");
    REJECTS("id,v\na,1\nb,2\nTotal,3\n", ":v", "line 4: the last row is a total");
    REJECTS("1\n(2)\n", "", "line 2: '(2)' is not a number");
    REJECTS("v\n1\n\"\"\n3\n", "", "line 3: the cell is empty");
}

CPU_TEST(tables, that_are_broken) {
    REJECTS("id,value\n1,2\n", ":valeu", "did you mean 'value'?");
    REJECTS("1,2\n3,4\n", ":v", "there is no header");
    REJECTS("1,2\n3,4\n", ":3", "there is no column 3");
    REJECTS("id,v\n1,2\n2,\n", ":v", "line 3: column 2: the cell is empty");
    REJECTS("id,v,w\n1,2,3\n2,3", ":v", "line 3: the row has 2 cells, but the header has 3");
    REJECTS("id,v\n1,2\n2,3,4\n", ":v", "line 3: the row has 3 cells");
    REJECTS("id,v\n\"1,2\n2,3\n", ":v", "line 2: a quote opens here and never closes");
    REJECTS("1\n#N/A\n3\n", "", "line 2: '#N/A' is not a number");
    REJECTS("NA\n2\n", "", "line 1: 'NA' is not a number");
    REJECTS("1O\n2\n", "", "line 1: '1O' is not a number");
    REJECTS("hello\n", "", "no numbers follow");
    REFUSES("printf '1\\n2\\0003\\n' >n.txt; show n.txt", "line 2: has a NUL byte");
    REFUSES("seq 3 | gzip >n.gz; show n.gz", "is compressed");
    REFUSES("show absent.csv:v", "absent.csv: No such file");
    REFUSES("show .", "Is a directory");
}

#define BANNER "%%MatrixMarket matrix "

CPU_TEST(matrices, become_sparse_rows) {
    write_file("a.mtx", BANNER "coordinate real symmetric\n% note\n4 4 4\n4 1 -1\n1 1 2\n\n2 2 3\n4 4 5.5\n");
    PRINTS("show a.mtx:start; show a.mtx:col; show a.mtx:val",
           "i64 [0, 2, 3, 3, 5]\ni64 [0, 3, 1, 0, 3]\nf64 [2.0, -1.0, 3.0, -1.0, 5.5]");
    READS(BANNER "coordinate pattern general\n2 2 1\n2 1\n", ":val", "f64 [1.0]");
    READS(BANNER "coordinate complex hermitian\n2 2 1\n2 1 1 2\n", ":val", "c128 [1.0-2.0j, 1.0+2.0j]");
    READS(BANNER "array integer general\n2 3\n1\n2\n3\n4\n5\n6\n", "", "i64 [[1, 3, 5], [2, 4, 6]]");
    READS(BANNER "array integer skew-symmetric\n3 3\n1\n2\n3\n", "",
          "i64 [[0, -1, -2], [1, 0, -3], [2, 3, 0]]");
}

CPU_TEST(matrices, that_are_broken) {
    REJECTS(BANNER "coordinate real general\n2 2 1\n1 1 1\n", "", "add :start, :col or :val");
    REJECTS(BANNER "coordinate real general\n2 2 2\n1 1 1\n", ":val", "is cut off: it has 1 of 2 entries");
    REJECTS(BANNER "coordinate real general\n2 2 1\n0 1 1\n", ":col", "line 3: '0' is not a row from 1 to 2");
    REJECTS(BANNER "coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", ":col", "line 4: has more than its 1");
    REJECTS(BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", ":val",
            "line 4: a symmetric file lists");
    REJECTS(BANNER "coordinate real symetric\n", ":val", "did you mean 'symmetric'?");
}
