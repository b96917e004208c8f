#include "input/bank_names.hpp"

namespace blau {
namespace {

struct Name {
  uint8_t type;
  std::string_view text;
};

constexpr Name data_names[] = {{8, "VELO super-pixels, old type"},
                               {9, "RICH"},
                               {13, "Muon"},
                               {15, "DAQ"},
                               {16, "ODIN"},
                               {17, "HLT decision reports"},
                               {21, "ECAL, packed"},
                               {22, "HCAL, packed"},
                               {32, "True particles"},
                               {33, "True vertices"},
                               {48, "TAE header"},
                               {51, "Test detector"},
                               {53, "HLT routing bits"},
                               {54, "HLT selection reports"},
                               {56, "HLT luminosity summary"},
                               {63, "VELO super-pixels"},
                               {64, "SciFi clusters"},
                               {66, "UT"},
                               {73, "VELO Retina clusters"},
                               {77, "Calorimeters"},
                               {84, "PLUME"},
                               {250, "Blau's simulation settings"},
                               {251, "Blau's provenance"}};

constexpr Name error_names[] = {{29, "VELO error"},
                                {34, "ECAL error"},
                                {35, "HCAL error"},
                                {50, "Muon error"},
                                {68, "UT error"},
                                {78, "Calorimeter error"},
                                {81, "RICH error"},
                                {86, "PLUME error"},
                                {88, "SciFi error"},
                                {89, "Error: throttled"},
                                {90, "Error: bunch ID corrupt"},
                                {91, "Error: sync bunch ID corrupt"},
                                {92, "Error: fragment missing"},
                                {93, "Error: fragment truncated"},
                                {94, "Error: idle bunch ID corrupt"},
                                {95, "Error: fragment malformed"},
                                {96, "Error: event ID jumped"},
                                {100, "Error: alignment FIFO full"},
                                {101, "Error: wrong fragment size"}};

}  // namespace

BankDescription describe_bank(BankType type) {
  for (const Name& name : data_names) {
    if (BankType{name.type} == type) return {name.text};
  }
  for (const Name& name : error_names) {
    if (BankType{name.type} == type) return {name.text, true};
  }
  return {"Other"};
}

}  // namespace blau
