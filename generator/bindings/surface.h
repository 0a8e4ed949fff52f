// Where each function goes in a typed language, and under which name. Go and Rust agree on this.
#pragma once

#include "model.h"

namespace torchc::generator {

struct Wrapper {
  const Function* function = nullptr;
  std::string package;              // empty for the root
  const TypeInfo* owner = nullptr;  // the handle type that it belongs to, if any
  std::string name;                 // joined by underscores; in-place forms end in one

  const Argument* receiver = nullptr;
  std::vector<Argument> required;
  std::vector<Argument> defaulted;  // the fields of its options struct

  // `nn::Linear (nn.yaml:5)`, for errors.
  [[nodiscard]] std::string origin() const;
  // Whether the shared `Options` struct serves as its options struct.
  [[nodiscard]] bool takes_plain_options() const;
  // `SumOptions`, `ModuleToOptions`
  [[nodiscard]] std::string options_name() const;
};

// One for each stable function that has a schema.
std::vector<Wrapper> plan_wrappers(const Model& model);

// What the schema files of a name space say of it.
std::string package_doc(const Model& model, const std::string& package);

// `data_loader`
std::string short_name(const TypeInfo& type);

// `DataLoader`
std::string type_name(const TypeInfo& type);

// The enums and handles that users see. The bindings write contexts and options by hand.
std::vector<const TypeInfo*> public_types(const Model& model, TypeInfo::Passing passing);

// A list's default with its brackets, which a schema may leave out.
std::vector<Literal> items_of(const Literal& literal);

}  // namespace torchc::generator
