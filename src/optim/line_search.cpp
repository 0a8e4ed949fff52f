#include "optim/line_search.h"

#include <algorithm>
#include <cmath>

namespace torchc::optim {
namespace {

constexpr double kSufficientDecrease = 1e-4;
constexpr double kCurvature = 0.9;

// The minimum, within bounds, of the cubic through two probes.
double interpolate(Probe near, Probe far, double least, double most) {
  if (near.distance > far.distance) std::swap(near, far);
  const double bend =
      near.slope + far.slope - 3 * (near.loss - far.loss) / (near.distance - far.distance);
  const double discriminant = bend * bend - near.slope * far.slope;
  if (!(discriminant >= 0)) return (least + most) / 2;
  const double root = std::sqrt(discriminant);
  const double fraction = (far.slope + root - bend) / (far.slope - near.slope + 2 * root);
  return std::min(std::max(far.distance - (far.distance - near.distance) * fraction, least), most);
}

struct Search {
  c10::function_ref<Probe(double)> probe;
  const Probe& start;
  int64_t probes_left;

  [[nodiscard]] bool is_too_high(const Probe& point) const {
    return point.loss > start.loss + kSufficientDecrease * point.distance * start.slope;
  }
  [[nodiscard]] bool is_flat(const Probe& point) const {
    return std::abs(point.slope) <= -kCurvature * start.slope;
  }

  // Narrows an interval that holds an acceptable point.
  Probe zoom(Probe low, Probe high, double resolution) {
    if (!(low.loss <= high.loss)) std::swap(low, high);
    bool stalled = false;
    for (; probes_left > 0; --probes_left) {
      const double least = std::min(low.distance, high.distance);
      const double most = std::max(low.distance, high.distance);
      if (most - least < resolution) break;
      double distance = interpolate(low, high, least, most);
      // A probe may lie close to an end once, but not twice running.
      const double margin = 0.1 * (most - least);
      const bool close = std::min(most - distance, distance - least) < margin;
      const bool moved = close && (stalled || distance >= most || distance <= least);
      if (moved) distance = most - distance < distance - least ? most - margin : least + margin;
      stalled = close && !moved;

      Probe point = probe(distance);
      if (is_too_high(point) || point.loss >= low.loss) {
        high = std::move(point);
        if (!(low.loss <= high.loss)) std::swap(low, high);
        continue;
      }
      if (is_flat(point)) return point;
      if (point.slope * (high.distance - low.distance) >= 0) high = low;
      low = std::move(point);
    }
    return low;
  }
};

}  // namespace

Probe strong_wolfe(c10::function_ref<Probe(double)> probe, const Probe& start, double distance,
                   int64_t more_probes, double resolution) {
  Search search{probe, start, more_probes};
  Probe previous = start;
  Probe point = probe(distance);
  for (int64_t round = 0; search.probes_left > 0; ++round, --search.probes_left) {
    if (search.is_too_high(point) || (round > 1 && point.loss >= previous.loss)) {
      return search.zoom(previous, point, resolution);
    }
    if (search.is_flat(point)) return point;
    if (point.slope >= 0) return search.zoom(previous, point, resolution);
    const double least = point.distance + 0.01 * (point.distance - previous.distance);
    distance = interpolate(previous, point, least, point.distance * 10);
    previous = std::exchange(point, probe(distance));
  }
  return start.loss <= point.loss ? start : point;
}

}  // namespace torchc::optim
