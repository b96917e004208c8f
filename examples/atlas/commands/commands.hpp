#pragma once

namespace blau::inline atlas {

// Each is the `main` of the command of that name.

int pixel_clusters_command(int count, char** words);
int strip_clusters_command(int count, char** words);
int topo_clusters_command(int count, char** words);
int seeds_command(int count, char** words);
int tracks_command(int count, char** words);
int electron_chain_command(int count, char** words);

}  // namespace blau::inline atlas
