// Thread indices and votes.

auto thread_id(const auto axis = 0) {
  const auto checked = __builtin_grid_axis(axis);
  return checked == 0 ? 0 ... NUM_THREADS : (int[NUM_THREADS])0;
}
auto lane_id() { return thread_id() & (WARP_SIZE - 1); }
auto warp_id() { return thread_id() >> ilog2(WARP_SIZE); }

// `ballot` leaves out inactive elements, so "all" is "none is false".
auto vote_any(auto p, const auto width = __builtin_omitted) { return ballot(p, width) != 0; }
auto vote_all(auto p, const auto width = __builtin_omitted) { return ballot(!p, width) == 0; }
auto vote_uniform(auto p, const auto width = __builtin_omitted) { return !vote_any(p, width) | vote_all(p, width); }
