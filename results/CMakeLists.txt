beamrig_module(results USES hil calibration formats base PACKAGES cairo jansson libmicrohttpd)
beamrig_embed(br_results ${CMAKE_CURRENT_SOURCE_DIR}/live/page.html br_live_html)
beamrig_embed(br_results ${CMAKE_CURRENT_SOURCE_DIR}/live/track.html br_track_html)
