"""The ClientApp. It gets a model and a number, and gives back weights and a count of samples."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from flwr.app import Array, ArrayRecord, Context, Error, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.common.constant import ErrorCode

from .. import BeamrigError, InputError, job

app = ClientApp()
log = logging.getLogger("beamrig")


def failure(message: Message) -> Message:
    """Gives no cause, since a cause may quote a path or a sample."""
    reason = "it could not train; its own log says why"
    return Message(Error(ErrorCode.CLIENT_APP_RAISED_EXCEPTION, reason), reply_to=message)


def _update(message: Message, context: Context) -> RecordDict:
    request = message.content.config_records.get("round")
    model, number = (request.get("model"), request.get("vehicle")) if request else (None, None)
    if not isinstance(model, bytes) or not isinstance(number, int):
        raise InputError("the station sent no model")
    own = context.node_config
    sources = [str(own[key]) for key in sorted(own) if key.partition(".")[0] == "data"]
    with TemporaryDirectory() as folder:
        start, weights = Path(folder, "model.safetensors"), Path(folder, "weights.npy")
        start.write_bytes(model)
        result = job(
            "fleet update",
            input=start,
            output=weights,
            data=sources or None,
            threads=own.get("threads"),
            compute=own.get("compute"),
            federated={"vehicle": number},
        )
        log.info(
            "round %d: %d samples, loss %.4f",
            result["rounds"] + 1,
            result["samples"],
            result["loss"],
        )
        return RecordDict(
            {
                "arrays": ArrayRecord({"weights": Array(np.load(weights))}),
                "metrics": MetricRecord({"num-examples": result["samples"]}),
            }
        )


@app.train()
def train(message: Message, context: Context) -> Message:
    try:
        return Message(_update(message, context), reply_to=message)
    except (BeamrigError, OSError) as error:
        log.error("%s", error)
        return failure(message)
