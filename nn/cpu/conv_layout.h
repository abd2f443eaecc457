/* Each channel of a sample is padded and split into one plane for each phase of the stride. A tap
 * is then a fixed offset into a plane, for the whole image. So all three passes are products over
 * unbroken rows, whatever the window, and nothing is copied once for each tap. */
#ifndef BR_NN_CPU_CONV_LAYOUT_H
#define BR_NN_CPU_CONV_LAYOUT_H

#include "nn/cpu/spectral.h"
#include "nn/window.h"

/* The block of a phase's plane that is image and not padding. */
typedef struct {
    size_t in_plane, in_image; /* where it starts */
    size_t rows, columns;
} br_image_block;

typedef struct {
    br_sweep s;
    size_t filters, taps, phases;
    size_t pitch, height, plane; /* of the padded planes; `plane` is in whole vectors */
    size_t span;                 /* the result's rows at that pitch, in whole vectors */
    size_t margin;               /* at least the largest offset of a tap within its plane */
    size_t slack;                /* at least what a tap reads past the end of a plane */

    /* Once it is prepared: */
    int32_t *offsets;       /* [channels][taps] into the planes */
    br_image_block *blocks; /* [phases] */
    float *planes; /* [rows][channels][phases][plane] if the call before fills them; else NULL */
    const br_spectral *spectral; /* if that way is faster */
    int norm_before, norm_after; /* where the norms that it works for are among the calls, or 0 */
} br_conv_layout;

/* A thread's scratch. */
typedef struct {
    float *x;            /* [channels][phases][plane], then [slack] zeros */
    float *y;            /* [filters][span], or for the gradient [filters][margin + plane] */
    float *dx;           /* [channels][plane] of one phase */
    float *turned;       /* [channels][filters x the taps of one phase] weights */
    int32_t *reversed;   /* [filters x the taps of one phase] into y */
    float *bias, *slope; /* [filters], or for the gradient [channels] */
    float *image;        /* one channel of x or of dy, as a norm gives it */
} br_conv_buffers;

/* Floats of scratch for each thread; above BR_NN_MAX_SIZE if it cannot be done. */
size_t br_cpu_conv_scratch(const br_node *node, br_shape input);

/* Plans each convolution of a program whose calls have been fused. */
void br_cpu_conv_prepare(br_cpu *cpu, br_program *program);

br_conv_buffers br_conv_set_up(const br_conv_layout *l, float *scratch);

/* With a stride, the window may stop short of the image's last rows or columns. */
bool br_conv_covers_input(const br_conv_layout *l);

#endif
