// .npy files and raw bytes, in and out, with NumPy as the reference.
#include "tests/ppctl/shell.h"

#include <sys/resource.h>

LONE_TEST(npy, every_form_comes_back_as_numpy_reads_it) {
    NUMPY(
        "import subprocess\n"
        "from numpy.lib.format import write_array\n"
        "def check(x, version=None):\n"
        "    with open('in.npy', 'wb') as file: write_array(file, x, version)\n"
        "    subprocess.run('ppctl put a in.npy && ppctl get a -o out.npy && ppctl rm a', shell=True, "
        "check=True)\n"
        "    y = np.load('out.npy')\n"
        "    assert y.shape == (x.shape or (1,)) and (y == x.astype(y.dtype)).all(), (x, y)\n"
        "    assert x.dtype.names == y.dtype.names\n"
        "    assert x.dtype.names or y.dtype == x.dtype.newbyteorder('<')\n"
        "cube = np.arange(24).reshape(2, 3, 4)\n"
        "for code in 'b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16'.split():\n"
        "    x = (cube * (1 + 2j if code[0] == 'c' else 1)).astype(code)\n"
        "    check(x)\n"
        "    check(np.asfortranarray(x.astype('>' + code)))\n"
        "check(cube, (2, 0))\n"
        "check(cube, (3, 0))\n"
        "for shape in (), (0,), (3, 0): check(np.ones(shape))\n"
        "fields = [('a', 'i1'), ('p', '>f8', (2, 3)), ('in', [('x', 'u2'), ('y', 'c8')], (2,)), ('z', '?')]\n"
        "for dtype in np.dtype(fields), np.dtype(fields, align=True), [(f'w{i}', 'i2') for i in range(80)]:\n"
        "    x = np.zeros(5, dtype)\n"
        "    for name in x.dtype.names: x[name] = np.arange(x[name].size).reshape(x[name].shape)\n"
        "    check(x)\n");
}

CPU_TEST(npy, converts_only_without_loss) {
    NUMPY("np.save('i.npy', [[1, 2], [3, 300]])\n"
          "np.save('f.npy', [0.5, 0.1])\n"
          "np.save('r.npy', np.array([(1, 2.5)], [('b', 'i8'), ('a', 'f8')]))\n"
          "np.save('h.npy', np.array([0x3fc0], 'u2').view('V2'))\n");
    PRINTS("show i.npy --input-type float2", "vec<f32,2> [[1.0, 2.0], [3.0, 300.0]]");
    PRINTS("show r.npy --input-type '{a:f32,b:i8}'", "{a:f32,b:i8} [{a: 2.5, b: 1}]");
    PRINTS("cat h.npy | show - --input-type bf16", "bf16 [1.5]");
    REFUSES("show h.npy", "add --input-type bf16");
    REFUSES("show i.npy --input-type u8", "element 3: the i64 value 300 does not convert to u8");
    REFUSES("show f.npy --input-type f32", "element 1: the f64 value 0.1 does not convert to f32");
    REFUSES("show i.npy --input-type float3",
            "the shape is (2, 2), but vec<f32,3> needs a last dimension of 3");
    REFUSES("show r.npy --input-type '{a:f32,c:i8}'", "no field in the file is called 'c'");
}

CPU_TEST(npy, that_are_broken) {
    NUMPY("np.save('x.npy', np.arange(100000.0))\n"
          "np.save('s.npy', ['text'])\n"
          "np.savez('z.npz', [1])\n");
    REFUSES("head -c 500 x.npy >t.npy; show t.npy", "t.npy: is cut off: it has 372 of 800000 bytes");
    REFUSES("head -c 500128 x.npy | show -", "standard input: is cut off: it has 500000 of 800000 bytes");
    REFUSES("head -c 50 x.npy | show -", "is cut off in its header");
    REFUSES(": >t.npy; show t.npy", "is cut off in its header");
    REFUSES("cat x.npy s.npy | show -", "goes on after the 800000 bytes");
    REFUSES("seq 10 >t.npy; show t.npy", "is not a .npy file");
    REFUSES("sed s/shape/shope/ x.npy >t.npy; show t.npy", "its header is damaged");
    REFUSES("show s.npy", "'<U4' is not a dtype that ppd has");
    REFUSES("show z.npz", "is a zip archive");
}

CPU_TEST(raw, takes_its_type_from_the_user) {
    PRINTS("printf '\\1\\0\\2\\0\\3\\0\\4\\0' >x.bin; show x.bin --input-type i16", "i16 [1, 2, 3, 4]");
    PRINTS("show x.bin:2x2 --input-type i16", "i16 [[1, 2], [3, 4]]");
    PRINTS("cat x.bin | show - --input-type u32", "u32 [131073, 262147]");
    PRINTS("head -c 1000000 /dev/zero | show - --input-type i8 | wc -c", "3000004");
    PRINTS("printf 12 | show - --raw --input-type u8", "u8 [49, 50]");
    PRINTS("printf '\\0\\7' | show - --input-type bool", "bool [false, true]");
    REFUSES("show x.bin", "add --input-type");
    REFUSES("show x.bin --input-type float3", "8 bytes do not divide into elements of 12");
    REFUSES("show x.bin:3x2 --input-type i16", "is cut off");
}

LONE_TEST(output, formats_follow_the_extension) {
    PRINTS("ppctl put a [[0.1,2],[-inf,nan]] --input-type f32; for e in csv tsv txt json; do"
           " ppctl get a -o a.$e; cat a.$e; done",
           "0.1,2.0\n-inf,nan\n0.1\t2.0\n-inf\tnan\n0.1 2.0\n-inf nan\n"
           "[[0.10000000149011612, 2.0], [-Infinity, NaN]]");
    PRINTS("ppctl get a -o a.bin; show a.bin --input-type f32", "f32 [0.1, 2.0, -inf, nan]");
    PRINTS("ppctl get a -o - | show -", "f32 [[0.1, 2.0], [-inf, nan]]");
    PRINTS("ppctl put h [1.5] --input-type bf16; ppctl get h -o - | show -", "f32 [1.5]");
    PRINTS("ppctl put r '[{1, [2, 3]}]' --input-type '{id:i8,p:f64[2]}'; ppctl get r -o r.csv; cat r.csv",
           "id,p[0],p[1]\n1,2.0,3.0");
    PRINTS("ppctl rm a h r", "");
}

LONE_TEST(output, appears_whole_or_not_at_all) {
    PRINTS(
        "ppctl put big zeros:100000; mkdir d; echo old >d/y.npy; chmod 640 d/y.npy; ln -s d/y.npy link.npy",
        "");
    REFUSES("trap '' XFSZ; ulimit -f 100; ppctl get big -o d/y.npy", "d/y.npy: File too large");
    PRINTS("(ulimit -c 0 -f 100; ppctl get big -o d/y.npy); ls -A d; cat d/y.npy", "y.npy\nold");
    PRINTS("ppctl get big -o link.npy; stat -c '%a %s' d/y.npy", "640 800128");
    REFUSES("ppctl get big -o nowhere/y.npy", "nowhere/y.npy: No such file");
    REFUSES("ppctl get big -o @other", "'@other' is not a file");
    REFUSES("ppctl get big >/dev/full", "No space left");
    PRINTS("ppctl rm big", "");
}

LONE_TEST(npy, a_large_file_is_held_once) {
    enum { KIB = 128 << 10 };
    PRINTS(
        "ppctl put a zeros:16777216 && ppctl get a -o a.npy && ppctl rm a && ppctl put a a.npy && ppctl rm a",
        "");
    struct rusage usage;
    cr_assert_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    cr_assert(usage.ru_maxrss > KIB && usage.ru_maxrss < KIB * 3 / 2, "ppctl held %ld KiB", usage.ru_maxrss);
}
