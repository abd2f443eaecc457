/* The losses, one warp for each row. */
#include "nn/cuda/kernels/complex.cuh"
#include "nn/cuda/kernels/runs.cuh"

/* What one user receives, in units of the noise's power and including it. */
struct reception {
    float total, unwanted;
};

/* One row of the rate loss, as one lane sees it. */
struct downlink {
    const float *h, *w; /* [2][users][elements] */
    unsigned users, half, lane;
    float snr;

    __device__ unsigned elements() const
    {
        return half / users;
    }

    __device__ cf gain(unsigned user, unsigned beam) const
    {
        cf sum = {};
        for (unsigned i = lane; i < elements(); i += WARP)
            sum += load(h, half, user * elements() + i) * load(w, half, beam * elements() + i);
        return warp_sum(sum);
    }

    __device__ reception receive(unsigned user) const
    {
        reception r = {1, 1};
        for (unsigned beam = 0; beam < users; beam++) {
            const float power = snr * power_of(gain(user, beam));
            r.total += power;
            r.unwanted += beam == user ? 0 : power;
        }
        return r;
    }

    /* Row `to` of the gradient gets pull times the conjugate of row `from` of the other factor. A
     * lane always has the same elements, so `first` is all the order that is needed. */
    __device__ void add_pull(float *gradient, unsigned to, const float *other, unsigned from,
                             cf pull, bool first) const
    {
        for (unsigned i = lane; i < elements(); i += WARP) {
            const cf term = pull * conjugate(load(other, half, from * elements() + i));
            const unsigned at = to * elements() + i;
            save(gradient, half, at, first ? term : load(gradient, half, at) + term);
        }
    }
};

struct downlinks {
    tensor h, w;
    unsigned users, half;
    float snr;

    __device__ downlink at(unsigned member, unsigned row, unsigned lane) const
    {
        return {h.at(member, row), w.at(member, row), users, half, lane, snr};
    }
};

static downlinks downlinks_of(const br_call *call)
{
    return {x_of(call, 0), x_of(call, 1), (unsigned)call->node->ints[0],
            (unsigned)(call->x_size[0] / 2), call->node->reals[0]};
}

static void rate_forward(br_queue *q, const br_call *call)
{
    const downlinks links = downlinks_of(call);
    const tensor y = y_of(call);
    each_warp(q, call->rows, [=] __device__(unsigned member, unsigned row, unsigned lane) {
        const downlink link = links.at(member, row, lane);
        float sum = 0;
        for (unsigned user = 0; user < link.users; user++) {
            const reception r = link.receive(user);
            sum += log2f(r.total / r.unwanted);
        }
        if (lane == 0)
            y.at(member)[row] = -sum / link.users;
    });
}

static void rate_backward(br_queue *q, const br_call *call)
{
    const downlinks links = downlinks_of(call);
    const tensor dh = dx_of(call, 0), dw = dx_of(call, 1), dy = dy_of(call);
    const float scale = -2 * links.snr / logf(2) / links.users;
    each_warp(q, call->rows, [=] __device__(unsigned member, unsigned row, unsigned lane) {
        const downlink link = links.at(member, row, lane);
        for (unsigned user = 0; user < link.users; user++) {
            const reception r = link.receive(user);
            for (unsigned beam = 0; beam < link.users; beam++) {
                const float slope = 1 / r.total - (beam == user ? 0 : 1 / r.unwanted);
                const cf pull = scale * dy.at(member)[row] * slope * link.gain(user, beam);
                if (dh.values)
                    link.add_pull(dh.at(member, row), user, link.w, beam, pull, beam == 0);
                if (dw.values)
                    link.add_pull(dw.at(member, row), beam, link.h, user, pull, user == 0);
            }
        }
    });
}

static void entropy_forward(br_queue *q, const br_call *call)
{
    const tensor logits = x_of(call, 0), labels = x_of(call, 1), y = y_of(call);
    const unsigned classes = call->x_size[0];
    const bool hard = call->x_size[1] == 1;
    each_warp(q, call->rows, [=] __device__(unsigned member, unsigned row, unsigned lane) {
        const float *x = logits.at(member, row), log_sum = run_softmax(x, classes, lane).log_sum();
        float loss = 0;
        for (unsigned i = lane; i < classes; i += WARP)
            loss += br_label_share(labels.at(member, row), hard, i) * (log_sum - x[i]);
        loss = warp_sum(loss);
        if (lane == 0)
            y.at(member)[row] = loss;
    });
}

static void entropy_backward(br_queue *q, const br_call *call)
{
    const tensor logits = x_of(call, 0), labels = x_of(call, 1), dy = dy_of(call);
    const tensor d_logits = dx_of(call, 0), d_labels = dx_of(call, 1);
    const unsigned classes = call->x_size[0], width = call->x_size[1];
    each_warp(q, call->rows, [=] __device__(unsigned member, unsigned row, unsigned lane) {
        const float *x = logits.at(member, row), *label = labels.at(member, row);
        const softmax_terms terms = run_softmax(x, classes, lane);
        const float pull = dy.at(member)[row];
        float total = 0;
        for (unsigned i = lane; i < classes; i += WARP)
            total += br_label_share(label, width == 1, i);
        total = warp_sum(total);
        for (unsigned i = lane; i < classes && d_logits.values; i += WARP)
            d_logits.at(member, row)[i] =
                pull * (total * terms.share(x[i]) - br_label_share(label, width == 1, i));
        for (unsigned i = lane; i < width && d_labels.values; i += WARP)
            d_labels.at(member, row)[i] = width == 1 ? 0 : pull * (terms.log_sum() - x[i]);
    });
}

static void error_forward(br_queue *q, const br_call *call)
{
    const tensor a = x_of(call, 0), b = x_of(call, 1), y = y_of(call);
    const unsigned size = call->x_size[0];
    each_sum(
        q, call->rows, size,
        [=] __device__(unsigned member, unsigned row, unsigned i) {
            const float error = a.at(member, row)[i] - b.at(member, row)[i];
            return error * error;
        },
        [=] __device__(unsigned member, unsigned row, float sum) {
            y.at(member)[row] = sum / size;
        });
}

static void error_backward(br_queue *q, const br_call *call)
{
    const tensor a = x_of(call, 0), b = x_of(call, 1), dy = dy_of(call);
    const tensor da = dx_of(call, 0), db = dx_of(call, 1);
    const unsigned size = call->x_size[0];
    each(q, call->rows * size, [=] __device__(unsigned member, unsigned i) {
        const float pull = 2 * dy.at(member)[i / size] / size * (a.at(member)[i] - b.at(member)[i]);
        if (da.values)
            da.at(member)[i] = pull;
        if (db.values)
            db.at(member)[i] = -pull;
    });
}

const br_cuda_layer br_cuda_rate_loss = {rate_forward, rate_backward, nullptr};
const br_cuda_layer br_cuda_cross_entropy = {entropy_forward, entropy_backward, nullptr};
const br_cuda_layer br_cuda_squared_error = {error_forward, error_backward, nullptr};
