blau_layer(host USES device LIBRARIES nlohmann_json::nlohmann_json Eigen3::Eigen)
