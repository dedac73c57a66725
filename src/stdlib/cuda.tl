// CUDA's spellings of the warp operations. Segments have 32 elements on every target.
#pragma once

// Whether each element along the last axis of `x` has its bit set in `members`.
auto __builtin_is_member(const uint members, auto x) {
  static_assert(rank(x) > 0, "a warp operation takes a tile, with an element for each lane");
  static_assert(shape(x, -1) % 32 == 0, "CUDA's warp operations take a tile whose last extent is a multiple of 32");
  return members == UINT_MAX ? true : (bool)(members >> (0 ... shape(x, -1) & 31) & 1);
}

// Shuffles read any element, so the members change nothing.
auto __shfl_sync(uint members, auto x, const auto lane, const auto width = 32) { return shuffle(x, lane, width); }
auto __shfl_up_sync(uint members, auto x, const auto d, const auto width = 32) { return shuffle_up(x, d, width); }
auto __shfl_down_sync(uint members, auto x, const auto d, const auto width = 32) { return shuffle_down(x, d, width); }
auto __shfl_xor_sync(uint members, auto x, const auto m, const auto width = 32) { return shuffle_xor(x, m, width); }

auto __builtin_vote_among(const uint members, auto vote, auto p) {
  return __builtin_is_member(members, p) ? vote(p, 32) : false;
}

auto __ballot_sync(const uint members, auto p) { return (uint)__builtin_vote_among(members, ballot, p); }
auto __any_sync(const uint members, auto p) { return __builtin_vote_among(members, vote_any, p); }
auto __all_sync(const uint members, auto p) { return __builtin_vote_among(members, vote_all, p); }
auto __uni_sync(const uint members, auto p) { return __builtin_vote_among(members, vote_uniform, p); }

auto __builtin_reduce_among(const uint members, auto x, auto op) {
  return __builtin_is_member(members, x) ? warp_reduce(x, op, 32) : x;
}

auto __reduce_add_sync(const uint members, auto x) { return __builtin_reduce_among(members, x, add); }
auto __reduce_min_sync(const uint members, auto x) { return __builtin_reduce_among(members, x, min); }
auto __reduce_max_sync(const uint members, auto x) { return __builtin_reduce_among(members, x, max); }
auto __reduce_and_sync(const uint members, auto x) { return __builtin_reduce_among(members, x, bit_and); }
auto __reduce_or_sync(const uint members, auto x) { return __builtin_reduce_among(members, x, bit_or); }
auto __reduce_xor_sync(const uint members, auto x) { return __builtin_reduce_among(members, x, bit_xor); }

auto __activemask() { return (uint)active_mask(32); }
void __syncthreads() { barrier(); }
void __threadfence() { fence(); }
