/*
 * The corpus: OpenCL kernels whose source is in Debian's packages, which are downloaded and never redistributed.
 * hashcat-data is under the MIT licence, libclblast1 under Apache-2.0, librandom123-dev under BSD-3-Clause, and
 * libclc-22, which also gives the OpenCL built-ins, under Apache-2.0 with the LLVM exception.
 */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** One translation unit. Each of its kernels is named `PREFIX-KERNEL` in the corpus. */
export interface Unit {
  readonly prefix: string;
  readonly kernels: readonly string[];
  /** The Debian package whose unpacked files are in `root`. */
  readonly debianPackage: string;
  /** A function that must stay a call. */
  readonly outOfLine?: string;
  /** If its kernels can be launched on two buffers of any content, the integers that follow those. */
  readonly integers?: readonly number[];
  source(root: string): string;
  flags(root: string): string[];
}

export const LIBCLC = "libclc-22";

/** By kind of attack and tuning, the hash modes and the kernels taken from each. */
const HASHCAT: Readonly<Record<string, string>> = {
  "_a0-pure": "00000_mxx",
  "_a0-optimized": "00900_m04",
  "_a1-optimized": "01400_s04",
  "_a3-pure": "01500_sxx 03000_sxx 11700_sxx 17200_sxx",
  "_a3-optimized":
    "00000_s04 00100_m04 00200_s04 00600_s04 01700_s04 03100_s04 06000_s04 06100_s04 06900_s04 07500_s04 " +
    "07700_s04 10100_s04 11500_s04 17400_s04 26401_s04",
  "-pure": "00400_loop 03200_loop 06600_comp 07100_loop 08900_loop 10900_loop 12400_loop 13400_loop 22000_aux4",
  "-optimized": "00500_init 00500_loop 01800_loop",
};

/** hashcat inlines everything in all but its largest kernels, so calls are forced on these. */
const HASHCAT_CALLEES: Readonly<Record<string, string>> = {
  "05200_loop": "sha256_transform_vector",
  "11300_comp": "aes256_decrypt",
  "12000_loop": "sha1_transform_vector",
};

/** What hashcat's host program would define. */
const HASHCAT_MACROS =
  "XM2S(x)=#x M2S(x)=XM2S(x) KERNEL_STATIC=1 INCLUDE_PATH=. VENDOR_ID=1 DEVICE_TYPE=4 LOCAL_MEM_TYPE=1 VECT_SIZE=1 " +
  "DGST_R0=0 DGST_R1=1 DGST_R2=2 DGST_R3=3 DGST_ELEM=4 FIXED_LOCAL_SIZE=8 ATTACK_MODE=3 DESCRYPT_SALT=1234 " +
  "SCRYPT_N=1024 SCRYPT_R=1 SCRYPT_P=1 SCRYPT_TMTO=1 SCRYPT_TMP_ELEM=8 amd_bitalign=__builtin_amdgcn_alignbit";

const GEMMS = [
  { type: "f16", precision: 16, rows: 128, columns: 128, vector: 8 },
  { type: "f32", precision: 32, rows: 64, columns: 64, vector: 4 },
  { type: "f32", precision: 32, rows: 128, columns: 128, vector: 4 },
  { type: "f64", precision: 64, rows: 128, columns: 64, vector: 2 },
  { type: "f64", precision: 64, rows: 128, columns: 128, vector: 2 },
  { type: "c64", precision: 6464, rows: 64, columns: 64, vector: 1 },
];
const GEMM_MACROS = "KWG=16 KWI=2 MDIMC=16 NDIMC=16 MDIMA=16 NDIMB=16 SA=1 SB=1 USE_INLINE_KEYWORD=1";
const DIRECT_GEMM_MACROS = "PRECISION=32 WGD=32 KWID=2 VWMD=2 VWND=2 MDIMCD=8 NDIMCD=8 MDIMAD=8 NDIMBD=8";
/** No other string in CLBlast's library is as long as a piece of kernel source. */
const SHORTEST_SOURCE = 1500;

/** By their arguments, math functions with the type that each is taken at. */
const MATH: Readonly<Record<string, string>> = {
  "x[i]":
    "sin_double sin_double4 sin_float8 tan_double4 lgamma_double tgamma_double4 erfc_double4 asinh_double4 " +
    "cbrt_float cbrt_double log1p_double",
  "x[i], y[i]": "pow_double pow_float8 atan2_double4 fmod_float fmod_double4",
};

const GENERATORS = ["philox2x32", "philox4x32", "philox4x64", "threefry2x64", "threefry4x32", "threefry4x64"];
const RANDOM_BLOCKS = 1024;

function defining(macros: string): string[] {
  return macros.split(" ").map((macro) => `-D${macro}`);
}

function hashcatUnit(variant: string, kernel: string, outOfLine?: string): Unit {
  return {
    prefix: outOfLine ? "hashcat-call" : "hashcat",
    kernels: [`m${kernel}`],
    debianPackage: "hashcat-data",
    outOfLine,
    source: () => `#include "m${kernel.split("_")[0]}${variant}.cl"\n`,
    flags: (root) => [`-I${root}/usr/share/hashcat/OpenCL`, ...defining(HASHCAT_MACROS)],
  };
}

/** CLBlast keeps its kernels as strings in the shared library. Each marker picks one. */
function clblastSource(root: string, markers: readonly string[]): string {
  const library = readdirSync(root, { recursive: true, encoding: "utf8" }).find((path) =>
    /libclblast\.so\./.test(path),
  );
  if (!library) throw new Error(`${root} holds no libclblast.so`);
  const strings = readFileSync(join(root, library), "latin1")
    .split(/[^\t\n -~]+/)
    .filter(({ length }) => length >= SHORTEST_SOURCE);
  const pieceWith = (marker: string): string => {
    const piece = strings.find((text) => text.includes(marker));
    if (!piece) throw new Error(`this version of CLBlast has no source with '${marker}'`);
    return piece;
  };
  return ["#define PRECISION", ...markers].map(pieceWith).join("");
}

function clblastUnit(name: string, kernel: string, markers: readonly string[], macros: string): Unit {
  return {
    prefix: `clblast-${name}`,
    kernels: [kernel],
    debianPackage: "libclblast1",
    source: (root) => clblastSource(root, markers),
    flags: () => defining(macros),
  };
}

function mathUnit(args: string, kernels: readonly string[]): Unit {
  const kernelFor = (name: string): string => {
    const [builtin, type] = name.split("_");
    return `kernel void ${name}(global ${type} *x, global ${type} *y) {
      size_t i = get_global_id(0);
      y[i] = ${builtin}(${args});
    }\n`;
  };
  const source = (): string => kernels.map(kernelFor).join("");
  return { prefix: "libclc", kernels, debianPackage: LIBCLC, integers: [], source, flags: () => [] };
}

function random123Unit(): Unit {
  const kernelFor = (name: string): string =>
    `kernel void ${name}_fill(global ${name}_ctr_t *out, global ${name}_key_t *keys, uint n) {
      ${name}_key_t key = keys[get_global_id(0)];
      ${name}_ctr_t counter = out[get_global_id(0)];
      for (size_t i = get_global_id(0); i < n; i += get_global_size(0), counter.v[0]++)
        out[i] = ${name}(counter, key);
    }\n`;
  return {
    prefix: "random123",
    kernels: GENERATORS.map((name) => `${name}_fill`),
    debianPackage: "librandom123-dev",
    integers: [RANDOM_BLOCKS],
    source: () =>
      `#include "Random123/philox.h"\n#include "Random123/threefry.h"\n${GENERATORS.map(kernelFor).join("")}`,
    flags: (root) => [`-I${root}/usr/include`, "-D__OPENCL_VERSION__=120"],
  };
}

export function corpusUnits(): Unit[] {
  return [
    ...Object.entries(HASHCAT).flatMap(([variant, list]) => list.split(" ").map((each) => hashcatUnit(variant, each))),
    ...Object.entries(HASHCAT_CALLEES).map(([kernel, callee]) => hashcatUnit("-pure", kernel, callee)),
    ...GEMMS.map(({ type, precision, rows, columns, vector }) =>
      clblastUnit(
        `${type}_${rows}x${columns}`,
        "Xgemm",
        [" InitAccRegisters() {", "void XgemmBody("],
        `PRECISION=${precision} MWG=${rows} NWG=${columns} VWM=${vector} VWN=${vector} ${GEMM_MACROS}`,
      ),
    ),
    clblastUnit("f32", "XgemmDirectNN", ["void XgemmDirect("], DIRECT_GEMM_MACROS),
    ...Object.entries(MATH).map(([args, kernels]) => mathUnit(args, kernels.split(" "))),
    random123Unit(),
  ];
}
