#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "fleet/node_finder.h"
#include "model/inputs.h"

namespace gpuplan {

// Makes every namespace but some anonymous, in the model, so that no analysis can show what it never had.
// Their pods still hold their GPUs, under aliases. What is not copied here is dropped, new kinds of object
// included.
class Anonymizer {
 public:
  // `digest` gives the same unguessable text for the same name. `inputs` must outlive this.
  Anonymizer(const ClusterInputs& inputs, std::vector<std::string> visible,
             std::function<std::string(const std::string&)> digest);

  [[nodiscard]] ClusterInputs HiddenInputs() const;
  void Hide(Subject& subject) const;
  void Hide(LoadSubject& subject) const;

  // Returns false if nothing of it may be seen.
  bool Hide(Fact fact, FactSubject& subject) const;

  [[nodiscard]] bool IsVisible(const std::string& ns) const { return Has(visible_, ns); }

 private:
  [[nodiscard]] std::string NamespaceAlias(const std::string& ns) const;
  [[nodiscard]] std::string Alias(const std::string& ns, const std::string& name) const;
  [[nodiscard]] PodName Hidden(const PodName& pod) const;
  [[nodiscard]] Metadata Hidden(const Metadata& meta) const;
  [[nodiscard]] SharedSpec Hidden(const SharedSpec& spec, const std::string& ns) const;
  [[nodiscard]] Objects HiddenObjects() const;
  [[nodiscard]] std::function<std::string(const std::string&)> QueueAliases() const;
  [[nodiscard]] std::function<std::string(const std::string&)> QueueAliasesBut(
      std::set<std::string> visible) const;
  void AddHiddenVolcano(Objects& objects) const;
  [[nodiscard]] Job HiddenRun(const Job& job) const;
  void AddHiddenQueues(Objects& objects) const;
  void AddHiddenStatements(Objects& objects) const;
  // `objects` has the pods already, in their first order.
  void AddHiddenScheduling(Objects& objects) const;

  const ClusterInputs& inputs_;
  NodeFinder nodes_;
  std::vector<std::string> visible_;
  std::function<std::string(const std::string&)> digest_;
};

// Errors and notes quote names, paths and addresses.
Error HiddenError(const Error& error);
std::vector<Note> HiddenNotes(std::vector<Note> notes);
Access HiddenAccess(const Access& access);

}  // namespace gpuplan
