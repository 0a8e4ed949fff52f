#include "dispatch/ivalue.h"

#include "runtime/names.h"
#include "tensor/properties.h"

namespace torchc::dispatch {
namespace {

using c10::TypeKind;

[[noreturn]] void mismatch(const Value& value, const c10::TypePtr& type) {
  fail(ErrorKind::Type, "expected {}, but got {}", type->str(), value.type_name());
}

c10::IValue to_tuple(const Value& value, const c10::TypePtr& type) {
  const auto item_types = type->containedTypes();
  if (value.items().size() != item_types.size()) {
    fail(ErrorKind::Type, "expected {}, but got {} items", type->str(), value.items().size());
  }
  std::vector<c10::IValue> items;
  items.reserve(item_types.size());
  for (size_t index = 0; index < item_types.size(); ++index) {
    items.push_back(to_ivalue(value.items()[index], item_types[index]));
  }
  const auto tuple_type = type->cast<c10::TupleType>();
  return tuple_type->schema() ? c10::ivalue::Tuple::createNamed(std::move(items), tuple_type)
                              : c10::ivalue::Tuple::create(std::move(items));
}

// What a value would be to a function that takes anything.
c10::TypePtr natural_type(const Value& value) {
  if (value.is_none()) return c10::NoneType::get();
  if (value.is_number()) return c10::NumberType::get();
  if (value.is_string()) return c10::StringType::get();
  if (value.is_dict()) {
    const Value::Entries& entries = value.entries();
    return c10::DictType::create(entries.empty() || entries[0].first.is_string()
                                     ? c10::TypePtr(c10::StringType::get())
                                     : c10::IntType::get(),
                                 c10::AnyType::get());
  }
  if (value.kind() == Value::Kind::Tuple) {
    return c10::TupleType::create(
        std::vector<c10::TypePtr>(value.items().size(), c10::AnyType::get()));
  }
  if (value.is_sequence()) return c10::ListType::create(c10::AnyType::get());
  if (value.kind() == Value::Kind::Device) return c10::DeviceObjType::get();
  return c10::TensorType::get();
}

// Lists of SymInt hold plain ints, and lists of enums too.
c10::TypePtr stored_type(const c10::TypePtr& type) {
  const bool is_int =
      type->kind() == TypeKind::SymIntType || type->kind() == TypeKind::ScalarTypeType;
  return is_int ? c10::IntType::get() : type;
}

}  // namespace

c10::IValue to_ivalue(const Value& value, const c10::TypePtr& type, Numbers numbers) {
  switch (type->kind()) {
    case TypeKind::OptionalType:
      return value.is_none() ? c10::IValue() : to_ivalue(value, type->containedType(0), numbers);
    case TypeKind::TensorType:
      if (numbers == Numbers::AsTensors && value.is_number())
        return tensor::from_number(value.to_scalar());
      return value.to_tensor();
    case TypeKind::IntType:
    case TypeKind::SymIntType: return value.to_int();
    case TypeKind::FloatType:
    case TypeKind::SymFloatType: return value.to_float();
    case TypeKind::BoolType:
    case TypeKind::SymBoolType: return value.to_bool();
    case TypeKind::ComplexType: return value.to_scalar().toComplexDouble();
    case TypeKind::NumberType: return value.to_scalar();
    case TypeKind::StringType:
      // Ruby's Symbols name both.
      if (value.kind() == Value::Kind::Dtype) return std::string(name_of(value.to_dtype()));
      return value.to_string();
    case TypeKind::ScalarTypeType: return value.to_dtype();
    case TypeKind::LayoutType: return value.to_layout();
    case TypeKind::MemoryFormatType: return value.to_memory_format();
    case TypeKind::DeviceObjType: return value.to_device();
    case TypeKind::GeneratorType: return value.to_object<Boxed<at::Generator>>()->held;
    case TypeKind::StorageType: return value.to_object<Boxed<at::Storage>>()->held;
    case TypeKind::StreamObjType: return value.to_object<Boxed<c10::Stream>>()->held;
    case TypeKind::ListType: {
      c10::impl::GenericList list(stored_type(type->containedType(0)));
      for (const Value& item : value.items())
        list.push_back(to_ivalue(item, type->containedType(0)));
      return list;
    }
    case TypeKind::TupleType: return to_tuple(value, type);
    case TypeKind::DictType: {
      c10::impl::GenericDict dict(type->containedType(0), type->containedType(1));
      for (const auto& [key, item] : value.entries()) {
        dict.insert(to_ivalue(key, type->containedType(0)),
                    to_ivalue(item, type->containedType(1)));
      }
      return dict;
    }
    case TypeKind::UnionType:
      for (const c10::TypePtr& choice : type->containedTypes()) {
        try {
          return to_ivalue(value, choice);
        } catch (const Error&) {
          continue;
        }
      }
      break;
    case TypeKind::AnyType: return to_ivalue(value, natural_type(value));
    case TypeKind::NoneType:
      if (value.is_none()) return {};
      break;
    default: break;
  }
  mismatch(value, type);
}

Value from_ivalue(const c10::IValue& ivalue, const c10::TypePtr& type) {
  if (ivalue.isNone()) return {};
  if (ivalue.isTensor()) return ivalue.toTensor();
  if (ivalue.isInt() && type) {
    if (type->kind() == TypeKind::OptionalType) return from_ivalue(ivalue, type->containedType(0));
    if (type->kind() == TypeKind::ScalarTypeType) return ivalue.toScalarType();
    if (type->kind() == TypeKind::LayoutType) return ivalue.toLayout();
    if (type->kind() == TypeKind::MemoryFormatType) return ivalue.toMemoryFormat();
  }
  if (ivalue.isScalar()) return ivalue.toScalar();
  if (ivalue.isString()) return ivalue.toStringRef();
  if (ivalue.isDevice()) return ivalue.toDevice();
  if (ivalue.isGenerator()) return box(ivalue.toGenerator());
  if (ivalue.isStorage()) return box(ivalue.toStorage());
  if (ivalue.isStream()) return box(ivalue.toStream());
  if (ivalue.isList() || ivalue.isTuple()) {
    Value::Items items;
    for (const c10::IValue& item :
         ivalue.isList() ? ivalue.toListRef() : ivalue.toTupleRef().elements().asArrayRef()) {
      items.push_back(from_ivalue(item));
    }
    return ivalue.isList() ? Value::list(std::move(items)) : Value::tuple(std::move(items));
  }
  if (ivalue.isGenericDict()) {
    Value::Entries entries;
    for (const auto& entry : ivalue.toGenericDict()) {
      entries.emplace_back(from_ivalue(entry.key()), from_ivalue(entry.value()));
    }
    return Value::dict(std::move(entries));
  }
  fail(ErrorKind::Type, "LibTorch returned a {}, which no value can hold", ivalue.type()->str());
}

}  // namespace torchc::dispatch
