// Adds a * x to y, and sums the squares of the new y in the same pass.
//
//     ppctl run examples/saxpy.pp a=2 x=[1,2,3] y=[10,20,30]

kernel saxpy(index i, float y[], float a, const float x[], reduce(+) float squares) {
    float sum = a * x[i] + y[i];
    y[i] = sum;
    squares += sum * sum;
}
