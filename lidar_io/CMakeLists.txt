beamrig_module(lidar_io USES formats transport PACKAGES libpcap liblzf libisal)
