"""Lightning's DDP, listening only on the address that it is given."""

import os
import signal
import socket

import torch.distributed as distributed
from lightning.pytorch.strategies import DDPStrategy


class BoundDDP(DDPStrategy):
    """Left to itself, torch has the ranks meet on a port that is open on every interface."""

    def setup_distributed(self) -> None:
        assert self.cluster_environment is not None
        self.set_world_ranks()
        place = (self.cluster_environment.main_address, self.cluster_environment.main_port)
        if self.num_nodes == 1:
            loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
            for backend in ("GLOO", "NCCL"):
                os.environ.setdefault(f"{backend}_SOCKET_IFNAME", loopback)
        listener = socket.create_server(place).detach() if self.is_global_zero else None
        store = distributed.TCPStore(  # type: ignore[attr-defined]
            *place, self.world_size, self.is_global_zero, master_listen_fd=listener
        )
        distributed.init_process_group(
            self._get_process_group_backend(),
            store=store,
            rank=self.global_rank,
            world_size=self.world_size,
        )
        super().setup_distributed()

    def on_train_start(self) -> None:
        """Lightning's handler talks to the other ranks in the middle of a step, and so hangs."""
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
