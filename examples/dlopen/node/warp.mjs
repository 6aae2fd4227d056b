// Loads askew at run time, with no compiler, warps an image and handles an error.
// Usage: npm ci && node warp.mjs PATH_TO_LIBRARY
import assert from "node:assert/strict";
import koffi from "koffi";

const ERROR_INVALID_ARGUMENT = 1;
const DIRECTION_INPUT_TO_OUTPUT = 2;
const DTYPES = new Map([[Float64Array, 2], [Uint8Array, 5]]);

if (process.argv.length !== 3) {
  console.error("usage: node warp.mjs PATH_TO_LIBRARY");
  process.exit(1);
}
const library = koffi.load(process.argv[2]);

koffi.opaque("Context");
koffi.opaque("Tensor");
koffi.struct("Shape", { rank: "int64_t", sizes: "int64_t[8]" });
// The start of askew_warp_perspective_options. The fields that are left out take their defaults.
koffi.struct("WarpOptions", {
  struct_size: "int64_t",
  size: "int64_t[2]",
  direction: "int32_t",
  interpolation: "int32_t",
});

const lastError = library.func("const char* askew_last_error()");

/** Binds a function that returns a status, so that it throws instead. The message belongs to the
 * thread that failed, so these calls are synchronous. */
function checked(declaration) {
  const bare = library.func(`int32_t ${declaration}`);
  return (...values) => {
    const status = bare(...values);
    if (status !== 0) throw Object.assign(new Error(lastError()), { status });
  };
}

const contextCreate = checked("askew_context_create(const void*, _Out_ Context**)");
const contextFree = library.func("void askew_context_free(Context*)");
const tensorCreate = checked("askew_tensor_create(Context*, int32_t, const Shape*, _Out_ Tensor**)");
const tensorData = library.func("void* askew_tensor_data(const Tensor*)");
const tensorFree = library.func("void askew_tensor_free(Tensor*)");
const optionsInit = checked("askew_warp_perspective_options_init(_Out_ WarpOptions*, int64_t)");
const warpPerspective = checked(
  "askew_warp_perspective(Context*, const Tensor*, const Tensor*, const Tensor*, " +
    "const WarpOptions*, Tensor*)",
);

/** Allocates a tensor, and views its elements until it is freed. A typed array's own address is
 * good for one call only, so a tensor cannot borrow that. */
function createTensor(context, Elements, sizes) {
  const handle = [null];
  tensorCreate(context, DTYPES.get(Elements), { rank: sizes.length, sizes }, handle);
  const bytes = sizes.reduce((product, size) => product * size, Elements.BYTES_PER_ELEMENT);
  return { handle: handle[0], elements: new Elements(koffi.view(tensorData(handle[0]), bytes)) };
}

/** Gives the pixels of the grey picture that `matrix` makes of `photo`. */
function warp(context, photo, matrix, { height, width }) {
  const options = {};
  optionsInit(options, koffi.sizeof("WarpOptions"));
  options.size = [height, width];
  options.direction = DIRECTION_INPUT_TO_OUTPUT;

  let input, matrices, output;
  try {
    input = createTensor(context, Uint8Array, [1, photo.height, photo.width, 1]);
    matrices = createTensor(context, Float64Array, [1, 3, 3]);
    output = createTensor(context, Uint8Array, [1, height, width, 1]);
    input.elements.set(photo.pixels);
    matrices.elements.set(matrix);
    warpPerspective(context, input.handle, matrices.handle, null, options, output.handle);
    return output.elements.slice();
  } finally {
    for (const tensor of [input, matrices, output]) tensorFree(tensor?.handle ?? null);
  }
}

const created = [null];
contextCreate(null, created);
const [context] = created;
try {
  const photo = { height: 2, width: 3, pixels: Uint8Array.of(10, 20, 40, 100, 120, 200) };
  const size = { height: 2, width: 4 };

  // Half a pixel to the right, so that each pixel is the mean of two. The border is 0.
  const pixels = warp(context, photo, [1, 0, 0.5, 0, 1, 0, 0, 0, 1], size);
  console.log("warped:", ...pixels);
  assert.deepEqual(pixels, Uint8Array.of(5, 15, 30, 20, 50, 110, 160, 100));

  // A matrix of zeros has no inverse.
  assert.throws(
    () => warp(context, photo, Array(9).fill(0), size),
    (error) => {
      console.log("a mistake is explained:", error.message);
      return error.status === ERROR_INVALID_ARGUMENT && error.message.startsWith("matrices");
    },
  );
} finally {
  contextFree(context);
}
