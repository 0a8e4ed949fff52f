// Everything that the ABI holds. It is built once; the emitters only read it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema.h"

namespace torchc::generator {

struct Enumerator {
  std::string name;
  int value = 0;
  std::string cpp;  // empty when this LibTorch lacks it
};

// One row of the type table.
struct TypeInfo {
  enum class Passing : uint8_t {
    Plain,    // by value; through a pointer when optional
    Enum,     // likewise, range-checked
    Handle,   // by value; the null handle is None
    Pointer,  // always through a pointer; NULL is None or the default
  };

  std::string name;    // in schemas
  std::string c_type;  // for Passing::Pointer, the type pointed to
  std::string cpp_type;
  Passing passing = Passing::Plain;
  std::string doc;
  std::string group;    // the schema file that declares it
  std::string include;  // the core header that declares `cpp_type`
  std::vector<Enumerator> enumerators;
};

struct CParameter {
  std::string name;
  std::string type;
  bool nullable = false;
  int array_length = 0;  // of a struct's field
};

struct CSignature {
  std::string returns;
  std::vector<CParameter> parameters;
};

// How one result of a schema reaches the C caller.
struct Result {
  enum class Delivery : uint8_t {
    Returned,  // the function's return value
    Written,   // through the pointer `parameter`
    InPlace,   // the caller already holds it, as the argument `parameter`
  };

  Argument declared;
  Delivery delivery = Delivery::Returned;
  std::string parameter;
};

struct Function {
  enum class Kind : uint8_t {
    Operator,     // from native_functions.yaml
    Function,     // a `func:` of our own
    Constructor,  // a `module:`, `optimizer:` and the like
    Primitive,    // hand-written in a public header; it has no schema
  };

  Kind kind = Kind::Operator;
  std::string symbol;
  std::string origin;  // file:line
  std::string group;   // the header that declares it
  std::string doc;
  Schema schema;
  bool stable = true;
  std::vector<std::string> variants;
  std::string python_module;
  std::string callee;        // C++; `.name` is a member of the first argument
  bool takes_modes = false;  // the callee gets the context's Modes first

  // Operators only: the schema in this LibTorch, which can differ from the locked one.
  std::optional<Schema> native;
  std::vector<std::string> tags;
  bool has_own_kernel = false;  // as against one that autograd sees as the operators that it calls
  std::string unavailable;      // the reason, if this LibTorch cannot run it

  // The schema as C sees it: a factory's four tensor options are one argument.
  std::vector<Argument> arguments;
  std::vector<Result> results;
  CSignature c;
};

// One of our schema files.
struct Group {
  std::string name;
  std::string doc;
  std::vector<std::string> includes;
};

struct CStruct {
  std::string name;
  std::string doc;
  std::vector<CParameter> fields;
};

struct CCallbackType {
  std::string name;
  std::string doc;
  CSignature c;
};

// An operator of this LibTorch that has no C function.
struct Exclusion {
  std::string schema;
  std::string reason;
  std::string lockable_symbol;  // set when all it lacks is a line in the lock
};

struct Model {
  std::string version;
  std::string libtorch_version;
  std::map<std::string, TypeInfo> types;
  std::vector<Group> groups;
  std::vector<Function> functions;
  std::vector<CStruct> structs;
  std::vector<CCallbackType> callback_types;
  std::vector<Exclusion> excluded;
};

struct SourceFile {
  std::string path;
  std::string text;
};

struct Inputs {
  std::string version;
  std::string libtorch_version;
  SourceFile native_functions;
  SourceFile lock;
  std::vector<SourceFile> schemas;
  std::vector<SourceFile> headers;
};

Model build_model(const Inputs& inputs);

}  // namespace torchc::generator
