// The source that winners_version_1.json is for.
tunable int WAY = {0, 10, 20};

kernel void k(int* X, int N) grid(1) { *X = WAY + EXTRA; }
