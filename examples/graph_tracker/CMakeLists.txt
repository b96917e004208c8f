cmake_minimum_required(VERSION 3.25)
project(GraphTracker LANGUAGES CXX)

find_package(Blau 0.1 REQUIRED COMPONENTS engine)
blau_plugin(graph_tracker HEADERS build_velo_graph.hpp classify_velo_edges.hpp join_velo_edges.hpp)
