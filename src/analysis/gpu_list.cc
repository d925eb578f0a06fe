#include "analysis/gpu_list.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "base/text.h"

namespace gpuplan {
namespace {

// A bit for each character that it has. Some share one.
uint64_t LettersOf(std::string_view text) {
  uint64_t letters = 0;
  for (const char c : text) letters |= uint64_t{1} << static_cast<unsigned char>(c) % 61;
  return letters;
}

std::string_view TextToSortBy(SortKey key, const ListedGpu& each) {
  const Gpu& gpu = *each.gpu;
  const Device& first = gpu.slices.empty() ? static_cast<const Device&>(gpu) : gpu.slices.front();
  if (key == SortKey::kCluster) return each.cluster->name;
  if (key == SortKey::kNode) return gpu.node;
  if (key == SortKey::kModel) return gpu.model;
  if (key == SortKey::kType) return NameOf(gpu.Type());
  if (key == SortKey::kUuid) return gpu.uuid;
  if (key == SortKey::kPool) return first.pool;
  const std::vector<const Holder*> holders = gpu.AllHolders();
  if (holders.empty()) return "";
  return holders.front()->owners.empty() ? holders.front()->pod.name : holders.front()->owners.back();
}

// Each distinct text is compared once, and stands as its rank from then on.
std::vector<std::optional<double>> RanksOfTexts(SortKey key, const std::vector<ListedGpu>& gpus) {
  std::unordered_map<std::string_view, std::optional<double>> ranks;
  std::vector<const std::optional<double>*> own;
  own.reserve(gpus.size());
  for (const ListedGpu& each : gpus) own.push_back(&ranks[TextToSortBy(key, each)]);
  std::vector<std::string_view> texts = Keys(ranks);
  if (key == SortKey::kUuid) {
    std::ranges::sort(texts);
  } else {
    std::ranges::sort(texts, NaturalLess);
  }
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!texts[i].empty()) ranks[texts[i]] = i;
  }
  std::vector<std::optional<double>> values;
  values.reserve(own.size());
  for (const std::optional<double>* rank : own) values.push_back(*rank);
  return values;
}

std::vector<std::optional<double>> ValuesToSortBy(SortKey key, const std::vector<ListedGpu>& gpus) {
  if (key < SortKey::kState || key > SortKey::kTemperature) return RanksOfTexts(key, gpus);
  std::vector<std::optional<double>> values;
  values.reserve(gpus.size());
  for (const auto& [cluster, gpu] : gpus) {
    const std::array<std::optional<double>, 5> figures = {static_cast<int>(gpu->state), gpu->utilization,
                                                          gpu->memory_used_mib, gpu->power_watts,
                                                          gpu->temperature_c};
    values.push_back(figures.at(static_cast<size_t>(key) - static_cast<size_t>(SortKey::kState)));
  }
  return values;
}

}  // namespace

std::string GpuId(const Cluster& cluster, const Gpu& gpu) {
  if (gpu.index) return fmt::format("{}/{}/{}", cluster.name, gpu.node, *gpu.index);
  if (!gpu.uuid.empty()) return gpu.uuid;
  const Gpu& first = *std::ranges::lower_bound(cluster.gpus, gpu.node, NaturalLess, &Gpu::node);
  return fmt::format("{}/{}/unnumbered-{}", cluster.name, gpu.node, &gpu - &first);
}

bool HasId(const Cluster& cluster, const Gpu& gpu, const std::string& id) {
  if (id == gpu.uuid || (!gpu.index && id == GpuId(cluster, gpu))) return true;
  std::string_view rest = id;
  if (!gpu.index || !ConsumeSuffix(rest, std::to_string(*gpu.index))) return false;
  if (rest.empty()) return true;
  if (!ConsumeSuffix(rest, "/") || !ConsumeSuffix(rest, gpu.node)) return false;
  return rest.empty() || (ConsumeSuffix(rest, "/") && rest == cluster.name);
}

SearchIndex::SearchIndex(const std::vector<ClusterView>& clusters, std::optional<Time> /*clock*/) {
  for (const ClusterView& view : clusters) {
    Names& index = clusters_.emplace_back();
    std::unordered_map<std::string, std::vector<size_t>> gpus_by_name;
    for (const Gpu& gpu : view.cluster.gpus) {
      std::vector<std::string> names = {view.cluster.name, gpu.node, gpu.uuid, gpu.model};
      for (const Device* device : gpu.Devices()) names.push_back(device->pool);
      for (const Holder* holder : gpu.AllHolders()) {
        Append(names, {holder->pod.ns + "/" + holder->pod.name, holder->Workload(), holder->team});
      }
      for (const std::string& name : names) gpus_by_name[Lower(name)].push_back(index.gpus);
      ++index.gpus;
    }
    for (auto& [text, gpus] : gpus_by_name) index.names.push_back({LettersOf(text), text, std::move(gpus)});
  }
}

std::vector<bool> SearchIndex::Find(size_t cluster, const std::string& text) const {
  const Names& index = clusters_[cluster];
  std::vector<bool> has_all(index.gpus, true);
  const std::string lower = Lower(text);
  for (const std::string_view word : Split(lower, ' ')) {
    if (word.empty()) continue;
    const uint64_t letters = LettersOf(word);
    std::vector<bool> has(has_all.size());
    for (const Name& name : index.names) {
      if ((name.letters & letters) != letters || !Contains(name.text, word)) continue;
      for (const size_t gpu : name.gpus) has[gpu] = has_all[gpu];
    }
    has_all = std::move(has);
  }
  return has_all;
}

void SortGpus(const GpuOrder& order, std::vector<ListedGpu>& gpus) {
  const std::vector<std::optional<double>> values = ValuesToSortBy(order.key, gpus);
  std::vector<std::pair<double, ListedGpu>> keyed;
  keyed.reserve(gpus.size());
  for (size_t i = 0; i < gpus.size(); ++i) {
    const std::optional<double>& value = values[i];
    keyed.emplace_back(value ? (order.descending ? -*value : *value) : std::numeric_limits<double>::max(),
                       gpus[i]);
  }
  std::ranges::stable_sort(keyed, {}, &std::pair<double, ListedGpu>::first);
  for (size_t i = 0; i < gpus.size(); ++i) gpus[i] = keyed[i].second;
}

}  // namespace gpuplan
