kernel softmax(team row, const float x[][], float y[][]) {
    shared float e[len(x, 1)];
    reduce(max) float top;
    parallel for (long j = 0; j < len(x, 1); j++) join(top, x[row][j]);
    reduce(+) float sum;
    parallel for (long j = 0; j < len(x, 1); j++) { e[j] = exp(x[row][j] - top); sum += e[j]; }
    parallel for (long j = 0; j < len(x, 1); j++) y[row][j] = e[j] / sum;
}

// Shared arrays start at zero for every team, keep apart, and are seen whole after each loop.
kernel scratch(team t, long y[], long size) {
    shared u8 odd[3];
    shared long a[size];
    shared short b[2][size];
    odd[2] += 5;
    parallel for (long j = 0; j < size; j++) {
        a[j] += t + j;
        b[j % 2][j] += 1;
    }
    reduce(+) long sum;
    parallel for (long j = 0; j < size; j++) sum += a[size - 1 - j] * (b[0][j] + b[1][j]);
    y[t] = sum + odd[0] + odd[2];
}

kernel once_for_the_team(team t, int y[], int cells[], reduce(+) long teams, reduce(+) long turns,
                         reduce(+) int bins[]) {
    y[t] += 1;
    atomic_inc(cells[0]);
    teams += 1;
    bins[0] += 1;
    if (t == 1) printf("team %ld\n", t);
    parallel for (long j = 5; j < 5 + t; j++) {
        turns += j;
        bins[1] += 1;
        atomic_add(cells[1], y[t]);
    }
    y[t] *= 3;
}

// Teams take different paths, and do different numbers of loops.
kernel paths(team t, long y[]) {
    if (t % 5 == 4) return;
    long total;
    for (long round = 0; round < t % 7; round++) {
        if (round == 1) continue;
        reduce(+) long sum;
        if (t % 2 == 0) {
            parallel for (long j = 0; j < 100 * round; j++) sum += 1;
        } else {
            parallel for (long j = -3; j < round; j++) {
                if (j < 0) continue;
                sum += 100;
            }
        }
        total += sum;
        if (total > 800) break;
    }
    y[t] = total;
}

// Sums by halves, with a barrier between rounds.
kernel halve(team t, long y[], long size) {
    shared long parts[size];
    parallel for (long j = 0; j < size; j++) parts[j] = t + j;
    long left = size;
    while (left > 1) {
        long kept = (left + 1) / 2;
        parallel for (long j = kept; j < left; j++) parts[j - kept] += parts[j];
        left = kept;
    }
    y[t] = parts[0];
}

kernel pack_rows(team t, int y[][], int counts[]) {
    scan(+) int n;
    scan(max) int latest;
    parallel for (long j = 0; j < len(y, 1); j++) {
        int at = exclusive(n, j % 3 == 0);
        int last = inclusive(latest, at);
        if (j % 3 == 0) y[t][at] = j + last;
    }
    parallel for (long j = n; j < len(y, 1); j++) y[t][j] = -1;
    counts[t] = n;
}

kernel histogram_rows(team t, int y[][], long width) {
    shared int counts[len(y, 1)];
    parallel for (long j = 0; j < width; j++) atomic_inc(counts[j % len(counts)]);
    parallel for (long j = 0; j < len(counts); j++) y[t][j] = counts[j];
}

// A team's floats are joined in the one tree too.
kernel sum_of_sums(team t, const float x[][], reduce(+) float total) {
    reduce(+) float sum;
    parallel for (long j = 0; j < len(x, 1); j++) sum += x[t][j];
    total += sum;
}

// Team t has t % 70 elements, and finds their place with a scan over the teams.
kernel expand(team t, long y[], scan(+) long total) {
    reduce(+) long size;
    parallel for (int j = 1; j <= t % 70; ++j) size += 1;
    long start = exclusive(total, size);
    parallel for (long j = 0; j < size; j++) y[start + j] = start + j;
}

struct settings { long scale; long offsets[40]; };

// Turns read the team's variables, small and large, as they are at each loop.
kernel team_variables(team t, long y[][]) {
    settings s;
    long shift;
    for (int round = 0; round < 3; round++) {
        shared long fresh[40];
        s.scale = round;
        for (int k = 0; k < 40; k++) s.offsets[k] += k;
        switch (round) {
        case 0: shift = t; break;
        case 1:
            parallel for (long j = 0; j < 40; j++) fresh[j] = 1000;
            shift += fresh[39];
        default:
            parallel for (long j = 0; j < 40; j++) y[t][j] += s.scale * s.offsets[j] + shift + fresh[j];
        }
    }
}

kernel before_local_scan(team t, reduce(+) int bins[], reduce(+) int n) {
    scan(+) float running;
    parallel for (long j = 0; j < 1000; j++) {
        bins[j % 2] += 1;
        n += 1;
        exclusive(running, 1);
    }
}
