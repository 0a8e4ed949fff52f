# frozen_string_literal: true

# Runs the tests that work in one process under RBS's type checker: each call that returns must
# have fitted its signature, in its arguments, its block and its result.

require "rbs"
require "rbs/test"
require_relative "test_helper"

# RBS's own hooks rename methods, which those that are bound on first use cannot bear.
class TypeChecked < Module
  MISTAKES = Set.new

  def initialize(owner, definition, builder)
    super()
    @owner = owner
    @checker = RBS::Test::TypeCheck.new(self_class: owner, builder:, sample_size: 8, unchecked_classes: [])
    definition.methods.each do |name, method|
      wrap(name, method) if method.defined_in == definition.type_name && !implied?(name, method)
    end
  end

  # Checking is slow, so it is done once for each combination of classes.
  def self.outline(value, depth = 3)
    return value.class if depth.zero? || !(value in Array | Hash)

    value.first(4).map { |item| item.is_a?(Symbol) ? item : outline(item, depth - 1) }
  end

  private

  # RBS derives a `new` from each `initialize`, and subclasses would inherit its check.
  def implied?(name, method) = name == :new && method.members.none? { |member| member.name == :new }

  def wrap(name, method)
    check = checking(name, method)
    define_method(name) do |*arguments, &block|
      super(*arguments, &block).tap { |result| check.call(arguments, block, result) }
    end
    ruby2_keywords name
  end

  def checking(name, method)
    seen = Set.new
    lambda do |arguments, block, value|
      next unless seen.add?([TypeChecked.outline([arguments, value]), block.nil?])

      call = RBS::Test::CallTrace.new(method_name: name, block_calls: [], block_given: !block.nil?,
                                      method_call: RBS::Test::ArgumentsReturn.return(arguments:, value:))
      errors = @checker.overloaded_call(method, "##{name}", call, errors: [])
      MISTAKES.merge(errors.map { |error| RBS::Test::Errors.to_string(error) })
    end
  end
end

loader = RBS::EnvironmentLoader.new.tap { |it| it.add(path: Pathname(TorchTest::ROOT) / "bindings/ruby/sig") }
builder = RBS::DefinitionBuilder.new(env: RBS::Environment.from_loader(loader).resolve_type_names)
builder.env.class_decls.each_key do |name|
  next unless name.to_s.match?(/\A::Torch\b/)

  owner = Object.const_get(name.to_s)
  owner.prepend(TypeChecked.new(owner, builder.build_instance(name), builder))
  owner.singleton_class.prepend(TypeChecked.new(owner.singleton_class, builder.build_singleton(name), builder))
end

Minitest.after_run { abort TypeChecked::MISTAKES.to_a.join("\n") unless TypeChecked::MISTAKES.empty? }
%w[autograd capture capture_members copies creation data layers module module_copies operators optim
   overrides tensor].each { |name| require_relative "#{name}_test" }
