/* Written by cbindgen. Do not edit: `./dev test --only cbindgen` rewrites it. */
/* clang-format off */

#ifndef PLUGIN_H
#define PLUGIN_H

#include <askew/askew.h>

/**
 * Why a call failed.
 */
typedef struct PluginError {
  /**
   * One line, as a C string.
   */
  char message[256];
} PluginError;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Straightens a page of a photo into a small picture, with values from 0 to 1.
 *
 * - `photo` is uint8 `[1, H, W, C]`.
 * - `corners` is float64 `[1, 4, 2]`: x and y of the picture's corner pixels in the photo,
 *   clockwise from the top left.
 * - `thumbnail` is float32 `[1, C, height, width]`. A failed call leaves it untouched.
 * - `error` may be null. Only a failed call writes it.
 *
 * # Safety
 * Each handle is null, which is an error, or live and on the CPU. During the call nothing else
 * writes the tensors or reads `thumbnail`, which shares no element with the others.
 */
askew_status plugin_thumbnail(askew_context *context,
                              const askew_tensor *photo,
                              const askew_tensor *corners,
                              askew_tensor *thumbnail,
                              struct PluginError *error);

/**
 * Panics, to show what the host sees of a bug in the plugin.
 */
askew_status plugin_panic(struct PluginError *error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PLUGIN_H */
