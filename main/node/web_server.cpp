#include "main/node/web_server.hpp"

#include <civetweb.h>

namespace blau {
namespace {

int refuse(mg_connection* connection, int status, const char* remedy) {
  mg_send_http_error(connection, status, "%s", remedy);
  return status;
}

}  // namespace

WebServer::WebServer(Address address, std::map<std::string, Resource> resources)
    : address_(std::move(address)), resources_(std::move(resources)) {
  // CivetWeb does not say why it cannot listen, and reads more into a host's name than we do.
  const std::string place = local_address_of(listen_at(address_)).text();
  // clang-format off
  const char* options[] = {"listening_ports", place.c_str(),
                           "num_threads", "8",
                           "max_request_size", "16384",
                           "request_timeout_ms", "2000",
                           nullptr};
  // clang-format on
  const mg_callbacks callbacks{.begin_request = [](mg_connection* connection) {
    return static_cast<const WebServer*>(mg_get_request_info(connection)->user_data)->answer(connection);
  }};
  mg_context* const context = mg_start(&callbacks, this, options);
  if (context == nullptr) throw Error("cannot serve at {}. Choose another address.", address_.text());
  context_ = {context, mg_stop};
}

int WebServer::answer(mg_connection* connection) const try {
  const mg_request_info& request = *mg_get_request_info(connection);
  if (std::string_view(request.request_method) != "GET") return refuse(connection, 405, "Use GET.");
  const auto found = resources_.find(request.local_uri == nullptr ? "" : request.local_uri);
  if (found == resources_.end()) return refuse(connection, 404, "Try /.");
  const std::string content = found->second.content();
  mg_send_http_ok(connection, found->second.type.c_str(), static_cast<long long>(content.size()));
  mg_write(connection, content.data(), content.size());
  return 200;
} catch (const std::exception& error) {
  return refuse(connection, 500, error.what());
}

}  // namespace blau
