// cpus: gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200
//
// Inline assembly with each kind of constraint: scalar and vector operands, a tuple, a tie, an early clobber, a fixed
// register and clobbered ones.

kernel void inline_assembly(global uint *words, global ulong *wide, uint seed) {
  int id = __builtin_amdgcn_workitem_id_x();
  uint word = words[id], other = words[id + 64], key, mixed, fixed;
  ulong pair = wide[id];

  __asm__("s_brev_b32 %0, %1" : "=s"(key) : "s"(seed));
  __asm__("v_xor_b32 %0, %1, %0" : "+v"(word) : "s"(key));
  __asm__("v_not_b32 %0, %1\n\tv_and_b32 %0, %0, %2" : "=&v"(mixed) : "v"(word), "v"(other));
  __asm__("v_lshlrev_b64 %0, 3, %0" : "+v"(pair));
  __asm__ volatile("v_mov_b32 v1, %1\n\tv_bfrev_b32 %0, v1" : "={v5}"(fixed) : "v"(mixed) : "v1", "s20", "vcc");

  words[id] = word + mixed * fixed + other + key;
  wide[id] = pair;
}
