import blau

config = blau.sequence("hlt1_pp_default")
# The two steps that make its inputs come with it.
config.replace_step("find_velo_tracks", "join_velo_edges")
