// Kernels of many shapes, for wide.py.

kernel stencil2(index i, index j, float y[][], const float x[][]) {
    y[i][j] = 0.25f * (x[i - 1][j] + x[i + 1][j] + x[i][j - 1] + x[i][j + 1]);
}

kernel stencil2_edges(index i, index j, float y[][], const float x[][]) {
    float left = j > 0 ? x[i][j - 1] : 0, right = j + 1 < len(x, 1) ? x[i][j + 1] : 0;
    float up = i > 0 ? x[i - 1][j] : 0, down = i + 1 < len(x) ? x[i + 1][j] : 0;
    y[i][j] = 0.25f * (up + down + left + right);
}

kernel stencil3(index i, index j, index k, float y[][][], const float x[][][]) {
    y[i][j][k] = x[i - 1][j][k] + x[i + 1][j][k] + x[i][j - 1][k] + x[i][j + 1][k] + x[i][j][k - 1] + x[i][j][k + 1];
}

kernel difference(index i, float y[], const float x[]) { y[i] = x[i + 1] - x[i]; }

kernel transpose(index i, index j, float y[][], const float x[][]) { y[i][j] = x[j][i]; }

kernel lengths(index i, float y[], const float3 x[]) { y[i] = length(x[i]); }

kernel gaussian(index i, float y[], const float x[]) { y[i] = exp(-x[i] * x[i]); }

kernel row_sums(team i, float y[], const float x[][]) {
    reduce(+) float total;
    parallel for (long j = 0; j < len(x, 1); j++) total += x[i][j];
    y[i] = total;
}
