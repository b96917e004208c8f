#include "main/node/output_folder.hpp"

#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>
#include <random>

namespace blau {
namespace {

namespace fs = std::filesystem;

constexpr const char* checkpoint_name = "checkpoint.json";

fs::path made_folder(fs::path path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw Error("cannot make the folder {}: {}. Choose another.", path.string(), error.message());
  return path;
}

/// Of a file called STREAM_RUN_NUMBER-TAG.mdf, or that with a further ending, and otherwise 0.
uint64_t number_of(const fs::path& file) {
  const std::string name = file.filename();
  const size_t place = name.rfind('_') + 1;
  const bool is_ours = fnmatch("*_[0-9]*-????????.mdf", name.c_str(), 0) == 0 ||
                       fnmatch("*_[0-9]*-????????.mdf.partial", name.c_str(), 0) == 0;
  return is_ours ? std::strtoull(&name[place], nullptr, 10) : 0;
}

}  // namespace

OutputFolder::OutputFolder(fs::path path, std::span<const OutputStream> streams, Rotation rotation)
    : path_(std::move(path)),
      folder_(made_folder(path_), O_RDONLY),
      streams_(streams),
      rotation_(rotation),
      tag_(std::random_device()()) {
  if (!folder_.try_lock()) throw Error("another node writes to {}. Give each its own folder.", path_.string());
  for (const OutputStream& stream : streams) written_[stream.name] = {};
  recovered_ = recover();
  // No file is ever written over, and none that is there now will be taken for the remains of a crash.
  for (const fs::path& file : fs::directory_iterator(path_)) {
    state_.next_file = std::max(state_.next_file, number_of(file) + 1);
  }
  write_checkpoint();
}

std::vector<std::string> OutputFolder::recover() {
  open_.clear();
  if (!fs::exists(path_ / checkpoint_name)) return {};
  state_ = Checkpoint::read(path_ / checkpoint_name);
  for (const fs::path& file : fs::directory_iterator(path_)) {
    if (file.extension() == ".partial" && number_of(file) >= state_.next_file) fs::remove(file);
  }
  std::vector<std::string> finished;
  for (const auto& [name, bytes] : std::exchange(state_.files, {})) {
    if (!fs::exists(partial(name))) continue;
    if (fs::file_size(partial(name)) < bytes) {
      throw Error("{} is shorter than the {} bytes that were written to it. Move it away, and check the disk.",
                  partial(name).string(), bytes);
    }
    fs::resize_file(partial(name), bytes);
    DurableFile(partial(name), O_WRONLY).sync();
    fs::rename(partial(name), path_ / name);
    finished.push_back(name);
  }
  folder_.sync();
  return finished;
}

void OutputFolder::append(uint32_t run, const DecidedPacket& packet) {
  if (run != run_) finish_all();
  run_ = run;
  for (const DecidedSlice& slice : packet.slices) {
    for (size_t index = 0; index < streams_.size(); ++index) {
      const Records& records = slice.outputs[index];
      if (records.events == 0) continue;
      const std::string& stream = streams_[index].name;
      OpenFile& open = file_of(stream);
      open.is_synced = false;
      open.file.append(records.bytes);
      state_.files[open.name] += records.bytes.size();
      written_[stream].events += records.events;
      written_[stream].bytes += records.bytes.size();
    }
  }
}

OutputFolder::OpenFile& OutputFolder::file_of(const std::string& stream) {
  if (!open_.contains(stream)) {
    const std::string name = fmt::format("{}_{:010}_{:06}-{:08x}.mdf", stream, run_, state_.next_file++, tag_);
    open_.emplace(stream, OpenFile{name, DurableFile(partial(name), O_WRONLY | O_CREAT | O_EXCL)});
  }
  return open_.at(stream);
}

void OutputFolder::commit() {
  bool has_changed = false;
  for (auto& [stream, open] : open_) {
    if (std::exchange(open.is_synced, true)) continue;
    open.file.sync();
    require_in_place(open);
    has_changed = true;
  }
  // Packets that kept nothing may safely be decided again.
  if (has_changed) write_checkpoint();

  for (const OutputStream& stream : streams_) {
    const auto open = open_.find(stream.name);
    if (open != open_.end() && is_due(open->second)) finish(stream.name);
  }
}

bool OutputFolder::is_due() const {
  return std::ranges::any_of(open_, [this](const auto& entry) { return is_due(entry.second); });
}

bool OutputFolder::is_due(const OpenFile& open) const {
  return Clock::now() - open.start >= rotation_.age || state_.files.at(open.name) >= rotation_.bytes;
}

void OutputFolder::finish_all() {
  commit();
  while (!open_.empty()) finish(std::string(open_.begin()->first));
}

void OutputFolder::finish(const std::string& stream) {
  require_in_place(open_.at(stream));
  const std::string name = open_.at(stream).name;
  fs::rename(partial(name), path_ / name);
  folder_.sync();
  state_.files.erase(name);
  open_.erase(stream);
  ++written_[stream].files;
}

void OutputFolder::require_in_place(const OpenFile& open) const {
  if (fs::exists(partial(open.name))) return;
  throw Error(
      "{} was moved or deleted while the node wrote it, with the events that it held. Take only finished files away.",
      partial(open.name).string());
}

void OutputFolder::write_checkpoint() {
  const fs::path next = path_ / (checkpoint_name + std::string(".next"));
  const std::string text = state_.text();
  DurableFile file(next, O_WRONLY | O_CREAT | O_TRUNC);
  file.append(std::as_bytes(std::span(text)));
  file.sync();
  fs::rename(next, path_ / checkpoint_name);
  folder_.sync();
}

fs::path OutputFolder::partial(const std::string& name) const {
  return path_ / (fs::path(name).filename().string() + ".partial");
}

}  // namespace blau
