// The contact search of a particle code: a cell list, then every pair of spheres that touch.
//
//     ppctl run examples/contacts.pp at=positions.npy diameter=0.02 -o pairs=pairs.npy
//
// Positions are rows of three floats in the unit cube. Each pair has its lower number first.

int3 cell_of(float3 at, int side) {
    int3 cell = (int3)(at * (float)side);
    for (int d = 0; d < 3; d++) cell[d] = min(max(cell[d], 0), side - 1);
    return cell;
}

int number_of(int x, int y, int z, int side) { return (z * side + y) * side + x; }

kernel find_cells(index i, const float3 at[], int side, int cell[]) {
    int3 c = cell_of(at[i], side);
    cell[i] = number_of(c.x, c.y, c.z, side);
}

// Counts the later particles that touch particle i, and lists as many as `pairs` has room for.
long search(long i, const float3 at[], const int first[], const int members[], int side, float diameter,
            int2 pairs[], long from, long to) {
    int3 c = cell_of(at[i], side);
    long found = 0;
    for (int z = max(c.z - 1, 0); z <= min(c.z + 1, side - 1); z++)
        for (int y = max(c.y - 1, 0); y <= min(c.y + 1, side - 1); y++) {
            // Neighbours along x lie side by side in the list.
            int end = first[number_of(min(c.x + 1, side - 1), y, z, side) + 1];
            for (int k = first[number_of(max(c.x - 1, 0), y, z, side)]; k < end; k++) {
                int j = members[k];
                float3 apart = at[j] - at[i];
                if (j <= i || dot(apart, apart) >= diameter * diameter) continue;
                if (from + found < to) pairs[from + found] = (int2){i, j};
                found++;
            }
        }
    return found;
}

kernel count_pairs(index i, long count[], const float3 at[], const int first[], const int members[], int side,
                   float diameter, int2 pairs[]) {
    count[i] = search(i, at, first, members, side, diameter, pairs, 0, 0);
}

kernel list_pairs(index i, const float3 at[], const int first[], const int members[], int side, float diameter,
                  const long start[], int2 pairs[]) {
    search(i, at, first, members, side, diameter, pairs, start[i], start[i + 1]);
}

graph contacts(const float3 at[], float diameter, out int2 pairs[0]) {
    assert(diameter > 0, "the diameter must be positive");
    long n = len(at);
    int side = (int)min(max(0.999f / diameter, 1.0f), 256.0f); // no cell is narrower than a sphere

    int cell[n], members[n], population[side * side * side], first[len(population) + 1];
    find_cells(at, side, cell);
    argsort(cell, members);
    bincount(cell, population);
    exclusive_scan(population, first);

    long count[n], start[n + 1];
    count_pairs(count, at, first, members, side, diameter, pairs);
    exclusive_scan(count, start);
    resize(pairs, start[n]);
    list_pairs(at, first, members, side, diameter, start, pairs);
}
