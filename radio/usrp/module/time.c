/* Device time. Everything above counts whole samples; UHD wants seconds and a fraction. */
#include <stdlib.h>

#include "base/clock.h"
#include "radio/usrp/module/board.h"

#define PPS_WAIT 1.5  /* s */
#define PPS_POLL 0.02 /* s */
#define ALIGNING_TRIES 5
#define CLOSE_ENOUGH 1e-3 /* s */
#define DRIFT_ROOM 200e-6 /* s that two free clocks may drift before the link has found them */

br_uhd_time br_board_seconds(const br_board *board, br_ticks ticks)
{
    const double whole = floor((double)ticks / board->sample_rate);
    return (br_uhd_time){(int64_t)whole,
                         fma(-whole, board->sample_rate, (double)ticks) / board->sample_rate};
}

br_ticks br_board_ticks(const br_board *board, br_uhd_time time)
{
    return llround(fma((double)time.whole, board->sample_rate, time.fraction * board->sample_rate));
}

br_status br_board_now(br_board *board, br_ticks *now, br_error *err)
{
    br_uhd_time time = {0};
    board->then_ns = br_clock_ns();
    if (br_uhd(board, uhd_usrp_get_time_now(board->usrp, 0, &time.whole, &time.fraction),
               "reading the time", err))
        return err->status;
    *now = board->then = br_board_ticks(board, time);
    return BR_OK;
}

/* Counting from before the read makes up for the time that a command takes to arrive. */
br_ticks br_board_estimate(const br_board *board)
{
    return board->then + (br_ticks)(br_seconds_since(board->then_ns) * board->sample_rate);
}

static br_status last_pps(const br_board *board, br_ticks *at, br_error *err)
{
    br_uhd_time time = {0};
    if (br_uhd(board, uhd_usrp_get_time_last_pps(board->usrp, 0, &time.whole, &time.fraction),
               "reading the PPS", err))
        return err->status;
    *at = br_board_ticks(board, time);
    return BR_OK;
}

static br_status await_pps(const br_board *board, br_error *err)
{
    br_ticks before = 0, after = 0;
    if (last_pps(board, &before, err))
        return err->status;
    for (int poll = 0; poll < PPS_WAIT / PPS_POLL; poll++) {
        if (!board->virtual_time)
            br_sleep(PPS_POLL);
        if (last_pps(board, &after, err))
            return err->status;
        if (after != before)
            return BR_OK;
    }
    return br_fail(err, BR_DEVICE, "time_source: no PPS reaches the %s; check the cable",
                   board->name);
}

/* Arming just after an edge leaves most of a second for all boards to get the command. Some boards
 * show the new time only at the edge after the one that sets it. */
static br_status start_on_pps(br_board *boards, size_t count, br_error *err)
{
    br_ticks edges[BR_ENDS] = {0};
    for (size_t i = count; i--;)
        if (await_pps(&boards[i], err))
            return err->status;
    for (size_t i = 0; i < count; i++)
        if (br_uhd(&boards[i], uhd_usrp_set_time_next_pps(boards[i].usrp, 0, 0, 0), "time_source",
                   err))
            return err->status;
    for (int edge = 0; edge < 2; edge++)
        if (await_pps(boards, err))
            return err->status;
    for (size_t i = 0; i < count; i++)
        if (last_pps(&boards[i], &edges[i], err))
            return err->status;
    if (llabs(edges[0] - edges[count - 1]) > 1)
        return br_fail(
            err, BR_DEVICE,
            "time_source: the two USRPs are %g s apart at a PPS edge; feed both from one "
            "PPS and one 10 MHz reference",
            (double)(edges[0] - edges[count - 1]) / boards->sample_rate);
    return BR_OK;
}

/* The second board's time is read between two reads of the first, which bounds their difference. */
static br_status start_now(br_board *boards, size_t count, br_ticks *offset, br_error *err)
{
    br_ticks before = 0, other = 0, after = 0;
    for (size_t i = 0; i < count; i++)
        if (br_uhd(&boards[i], uhd_usrp_set_time_now(boards[i].usrp, 0, 0, 0), "setting the time",
                   err))
            return err->status;
    if (count == 1)
        return BR_OK;
    if (br_board_now(&boards[0], &before, err) || br_board_now(&boards[1], &other, err) ||
        br_board_now(&boards[0], &after, err))
        return err->status;
    *offset = (br_ticks)(fmax(fabs((double)(other - before)), fabs((double)(other - after))) +
                         DRIFT_ROOM * boards->sample_rate);
    return BR_OK;
}

br_status br_boards_set_time(br_board *boards, size_t count, bool on_pps, br_ticks *offset,
                             br_error *err)
{
    *offset = 0;
    if (on_pps)
        return start_on_pps(boards, count, err);
    for (int try = 0; try < ALIGNING_TRIES; try++) {
        if (start_now(boards, count, offset, err))
            return err->status;
        if ((double)*offset < CLOSE_ENOUGH * boards->sample_rate)
            break;
    }
    return BR_OK;
}
