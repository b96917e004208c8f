#pragma once

#include "stream/math.hpp"

namespace blau::simulated {

struct Vector {
  double x = 0, y = 0, z = 0;
};

inline Vector operator+(const Vector& a, const Vector& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vector operator-(const Vector& a, const Vector& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vector operator*(double factor, const Vector& a) { return {factor * a.x, factor * a.y, factor * a.z}; }
inline double dot(const Vector& a, const Vector& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double length(const Vector& a) { return sqrt(dot(a, a)); }
inline double transverse(const Vector& a) { return sqrt(a.x * a.x + a.y * a.y); }
inline Vector unit(const Vector& a) { return (1 / length(a)) * a; }

inline Vector cross(const Vector& a, const Vector& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// Where a straight line meets the plane at z.
inline Vector along_line(const Vector& point, const Vector& direction, double z) {
  return point + ((z - point.z) / direction.z) * direction;
}

/// The vector with the given parts along the unit vector `axis` and in two directions at right angles to it.
inline Vector around(const Vector& axis, double along, double first, double second) {
  const Vector across = unit(cross(abs(axis.y) < 0.9 ? Vector{0, 1, 0} : Vector{1, 0, 0}, axis));
  return along * axis + first * across + second * cross(axis, across);
}

}  // namespace blau::simulated
