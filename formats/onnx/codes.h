/* The specification's numbers for types. */
#ifndef BR_FORMATS_ONNX_CODES_H
#define BR_FORMATS_ONNX_CODES_H

enum { BR_PB_REAL = 1, BR_PB_WHOLE, BR_PB_TEXT, BR_PB_TENSOR, BR_PB_REALS = 6, BR_PB_WHOLES };

enum {
    BR_PB_FLOAT = 1,
    BR_PB_UINT8,
    BR_PB_INT8,
    BR_PB_INT32 = 6,
    BR_PB_INT64,
    BR_PB_BOOL = 9,
    BR_PB_DOUBLE = 11,
};

#endif
