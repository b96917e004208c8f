#include "input/simulation/hepmc_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace blau::simulated {
namespace {

constexpr std::string_view listing_start = "HepMC::Asciiv3-START_EVENT_LISTING";
constexpr std::string_view listing_end = "HepMC::Asciiv3-END_EVENT_LISTING";
constexpr std::string_view write_hepmc3 = "Have the generator write HepMC3's text format (Asciiv3).";
/// The HepMC3 library reads no longer line.
constexpr size_t longest_line = 250'000;
constexpr int64_t most_particles = 1'000'000;
/// In any of the units, this is beyond all beams and all caverns.
constexpr double largest_number = 1e30;

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    words.push_back(text.substr(start, text.find_first_of(separators, start) - start));
    start += words.back().size();
  }
  return words;
}

template <class Number>
std::optional<Number> parse(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc{} && end == word.end() ? std::optional(value) : std::nullopt;
}

/// What a message may quote of a word from the file.
std::string quoted(std::string_view word) {
  std::string text(word.substr(0, 30));
  std::replace_if(text.begin(), text.end(), [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return "'" + text + "'";
}

}  // namespace

HepMcText::HepMcText(std::filesystem::path path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose), buffer_(longest_line) {
  if (!file_) {
    throw Error("cannot open {}: {}. Check its name.", path_.string(), std::generic_category().message(errno));
  }
}

std::optional<std::string> HepMcText::next_event() {
  if (!find_event()) return std::nullopt;
  event_line_ = line_number_;
  if (words_.size() < 4) throw line_error("an event's first line must have its number and two counts");
  whole_number(words_[1], INT32_MIN, INT32_MAX);
  vertices_ = whole_number(words_[2], 0, most_particles);
  particles_ = whole_number(words_[3], 0, most_particles);
  check_position(4);
  particles_read_ = 0;
  bool has_units = false;
  std::string text = fmt::format("{}\n", fmt::join(words_, " "));
  while (read_line() && words_[0] != "E" && words_[0] != listing_end) {
    const std::string_view tag = words_[0];
    if (tag == "P") {
      check_particle();
    } else if (tag == "V") {
      check_vertex();
    } else if (tag == "U") {
      has_units = words_.size() == 3 && (words_[1] == "GEV" || words_[1] == "MEV") &&
                  (words_[2] == "MM" || words_[2] == "CM") && particles_read_ == 0;
      if (!has_units) throw line_error("the units must be GEV or MEV, then MM or CM, and come before the particles");
    } else if (tag != "A" && tag != "W" && tag != "T") {
      throw line_error(fmt::format("no line of an event starts with {}", quoted(tag)));
    } else if (tag != "A" || words_.size() != 4 || words_[2] != "signal") {
      continue;
    } else if (const int64_t marked = parse<int64_t>(words_[1]).value_or(0); marked < 1 || marked > particles_) {
      throw line_error(fmt::format("the signal is particle {}, which does not exist", quoted(words_[1])),
                       fmt::format("Mark one of the event's particles, from 1 to {}.", particles_));
    }
    text += fmt::format("{}\n", fmt::join(words_, " "));
  }
  if (particles_read_ != particles_) {
    throw event_error(fmt::format("has {} of its {} particles", particles_read_, particles_));
  }
  if (!has_units) throw event_error("has no units", "Add a line such as 'U GEV MM' after its first.");
  return fmt::format("{}\n{}{}\n", listing_start, text, listing_end);
}

/// Goes on to the first line of an event, unless that is the line in hand. Files may be joined end to end.
bool HepMcText::find_event() {
  while (!in_listing_ || words_[0] != "E") {
    const std::string_view tag = words_.empty() ? "" : words_[0];
    if (tag == listing_start || tag == listing_end) {
      in_listing_ = tag == listing_start;
      has_begun_ = true;
    } else if (tag.starts_with("HepMC::IO_")) {
      throw line_error("this is HepMC2", write_hepmc3);
    } else if (!tag.empty() && tag != "HepMC::Version" &&
               !(in_listing_ && tag.size() == 1 && tag.find_first_of("AWT") == 0)) {
      if (!has_begun_) throw line_error("this is not HepMC3, plain or gzipped", write_hepmc3);
      throw line_error(fmt::format("{} stands outside any event", quoted(tag)));
    }
    if (read_line()) continue;
    if (event_line_ == 0) throw Error("{} has no events. {}", path_.string(), write_hepmc3);
    return false;
  }
  return true;
}

/// Passes over empty lines. False at the end of the file.
bool HepMcText::read_line() {
  for (words_.clear(); words_.empty();) {
    const char* text = gzgets(file_.get(), buffer_.data(), static_cast<int>(buffer_.size()));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) {
      throw Error("cannot read {}: {}. Name a HepMC3 file.", path_.string(), std::generic_category().message(errno));
    }
    if (status != Z_OK) throw line_error("the compressed data are damaged or cut short");
    if (text == nullptr && in_listing_) throw line_error(fmt::format("the file ends without its {}", listing_end));
    if (text == nullptr) return false;
    std::string_view line = text;
    if (++line_number_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (line.size() + 1 == buffer_.size()) throw line_error("the line is too long for HepMC3", write_hepmc3);
    words_ = split(line, " \t\r\n");
  }
  return true;
}

/// P, its number, its mother or vertex, its code, four-momentum, mass and status.
void HepMcText::check_particle() {
  if (words_.size() != 10) throw line_error(fmt::format("a particle has {} values, not 9", words_.size() - 1));
  if (++particles_read_ > particles_) throw event_error(fmt::format("has more than its {} particles", particles_));
  whole_number(words_[1], particles_read_, particles_read_);
  if (whole_number(words_[2], -vertices_, particles_) >= particles_read_) {
    throw line_error("a particle comes before its mother", "Have the generator add each event's vertices in order.");
  }
  whole_number(words_[3], -INT32_MAX, INT32_MAX);
  for (size_t k = 4; k < 9; ++k) check_real_number(words_[k]);
  whole_number(words_[9], INT32_MIN, INT32_MAX);
}

/// V, its number, its status, the incoming particles as [1,2], and perhaps a position.
void HepMcText::check_vertex() const {
  if (words_.size() < 4 || !words_[3].starts_with('[') || !words_[3].ends_with(']')) {
    throw line_error("a vertex must have its number, its status and a list of particles such as [1,2]");
  }
  whole_number(words_[1], -vertices_, -1);
  whole_number(words_[2], INT32_MIN, INT32_MAX);
  for (const std::string_view particle : split(words_[3], "[,]")) whole_number(particle, 1, particles_);
  check_position(4);
}

void HepMcText::check_position(size_t first) const {
  if (words_.size() == first) return;
  if (words_.size() != first + 5 || words_[first] != "@") throw line_error("a position must be @ and four numbers");
  for (size_t k = first + 1; k < words_.size(); ++k) check_real_number(words_[k]);
}

int64_t HepMcText::whole_number(std::string_view word, int64_t lowest, int64_t highest) const {
  const std::optional<int64_t> value = parse<int64_t>(word);
  if (value && *value >= lowest && *value <= highest) return *value;
  const std::string wanted =
      lowest == highest ? fmt::to_string(lowest) : fmt::format("a whole number from {} to {}", lowest, highest);
  throw line_error(fmt::format("{} stands where {} belongs", quoted(word), wanted));
}

void HepMcText::check_real_number(std::string_view word) const {
  if (!(std::abs(parse<double>(word).value_or(largest_number)) < largest_number)) {
    throw line_error(fmt::format("{} is not a finite number with a decimal point", quoted(word)));
  }
}

Error HepMcText::line_error(std::string_view cause, std::string_view remedy) const {
  return Error("{}, line {}: {}. {}", path_.string(), line_number_, cause, remedy);
}

Error HepMcText::event_error(std::string_view cause, std::string_view remedy) const {
  return Error("{}, line {}: the event {}. {}", path_.string(), event_line_, cause, remedy);
}

}  // namespace blau::simulated
