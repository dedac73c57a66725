// Y = the running sum of X, over N elements, in one launch and one read of X (Merrill and Garland's decoupled
// look-back). Ticket is one int and Status one ulong for each program; both start as zeros.
const tunable int TILE = {1024, 4096, 256};

// A status holds a sum in its low half, and in its high half what that is the sum of.
const ulong OWN_TILE = 1;
const ulong ALL_SO_FAR = 2;

void publish(ulong* status, ulong kind, int total) { atomic_store(status, kind << 32 | (uint)total); }

kernel void prefix_sum(restrict read_only align(16) int* X, restrict write_only align(16) int* Y, restrict int* Ticket,
                       restrict ulong* Status, int N) grid(cdiv(N, TILE)) {
  // Programs start in any order. With tickets, each waits only for those that have started.
  int tile = atomic_add(Ticket, 1);
  int i[TILE] = tile * TILE + 0 ... TILE;
  int running[TILE] = cumsum(i < N ? X[i] : 0, 0);
  int total = running[TILE - 1];
  publish(Status + tile, OWN_TILE, total);

  int before = 0;
  for (int earlier = tile - 1; earlier >= 0; earlier--) {
    ulong status = 0;
    while (status == 0) status = atomic_load(Status + earlier);
    before += (int)status;
    if (status >> 32 == ALL_SO_FAR) break;
  }
  publish(Status + tile, ALL_SO_FAR, before + total);
  @(i < N) Y[i] = before + running;
}
