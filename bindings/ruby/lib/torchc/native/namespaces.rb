# frozen_string_literal: true

module Torch
  module Native
    # Gives each handle type a class, each name space a module, and each constructor a class. One
    # that the tables do not place goes under Torch by its own name.
    module Namespaces
      HANDLES = {
        "Module" => "NN::Module", "Optimizer" => "Optim::Optimizer", "Scheduler" => "Optim::LRScheduler::LRScheduler",
        "Stream" => "CUDA::Stream", "Event" => "CUDA::Event", "GradScaler" => "AMP::GradScaler",
        "FunctionContext" => "Autograd::FunctionContext", "Sampler" => "Utils::Data::Sampler",
        "DataLoader" => "Native::TensorLoader", "SummaryWriter" => "Utils::TensorBoard::SummaryWriter",
        "ProcessGroup" => "Distributed::ProcessGroup", "Options" => "Native::Options", "Spelling" => "Native::Spelling"
      }.freeze
      MODULES = {
        "nn" => "NN", "functional" => "NN::Functional", "init" => "NN::Init", "nn_utils" => "NN::Utils",
        "lr_scheduler" => "Optim::LRScheduler", "data" => "Utils::Data", "cuda" => "CUDA", "amp" => "AMP",
        "tensorboard" => "Utils::TensorBoard", "rnn" => "NN::Utils::RNN"
      }.freeze
      # Their functions are on Torch itself.
      TOP_LEVEL = %w[torch aten runtime context random io].freeze
      # What these lack is the operator of the same name.
      WITH_OPERATORS = %w[functional rnn].freeze
      PREFIXED = { "Linalg" => "linalg_", "FFT" => "fft_", "Special" => "special_" }.freeze
      NOT_CLASSES = %w[Value Callback Context].freeze

      @handle_classes = {}
      @constructors = {}

      class << self
        # The classes that the library's constructors made, by name.
        attr_reader :constructors

        def define
          handles = Description::TYPES.values.select { |type| type["passing"] == "handle" }
          handles.each { |type| define_handle(type) unless NOT_CLASSES.include?(type["name"]) }
          (Description::NAMESPACES.keys - ["", *TOP_LEVEL] - handles.map { c_name(_1) }).each { define_module(_1) }
          Description::NAMESPACES.each_key { |namespace| define_constructors(namespace) }
          define_operators
        end

        # By its name in the schemas, or in the library's messages.
        def handle_class(name) = @handle_classes.fetch(name.downcase.delete("_ "), Handle)

        private

        def c_name(type) = type.fetch("c_type").delete_prefix("torchc_")

        def define_handle(type)
          name = type.fetch("name")
          namespace = c_name(type)
          handle = constant(HANDLES.fetch(name, name)) { Class.new(Handle) }
          [name, namespace].each { |key| @handle_classes[key.downcase.delete("_")] = handle }
          return if handle == NN::Module

          handle.include(Binder.new(handle == Tensor ? [namespace, "aten"] : [namespace], :method))
          handle.extend(Binder.new([namespace], :function) do |entry|
                          entry["arguments"].first&.fetch("name") != "self"
                        end)
          entries = Description.overloads(namespace, "new")
          handle.include(initializer(handle, entries)) unless entries.empty?
        end

        def define_module(namespace)
          home(namespace).extend(Binder.new([namespace, *("aten" if WITH_OPERATORS.include?(namespace))], :function))
        end

        def home(namespace)
          constant(MODULES.fetch(namespace) { namespace.split("_").map(&:capitalize).join }) { ::Module.new }
        end

        def define_constructors(namespace)
          Description.names(namespace).grep(/\A[A-Z]/).each do |name|
            entries = Description.overloads(namespace, name)
            type = entries.first.dig("results", 0, "as")
            next if type == "Tensor"

            made = name == type ? handle_class(type) : constant(name, home(namespace)) { Class.new(handle_class(type)) }
            factories, plain = entries.partition { |entry| entry["overload"].start_with?("from_") }
            factories.each { |entry| define_factory(made, entry) }
            @constructors[name] = made.include(initializer(made, plain))
          end
        end

        # The overload `Embedding.from_pretrained` is a class method.
        def define_factory(made, entry)
          name = entry.fetch("overload")
          made.define_singleton_method(name) do |*given, **keywords|
            function = Function.new("#{made}.#{name}", [entry], :constructor)
            function.compiled.bind_call(allocate, *given, **keywords)
          end
        end

        def initializer(made, entries)
          function = nil
          ::Module.new do
            define_method(:initialize) do |*given, **keywords, &block|
              function ||= Function.new("#{made}.new", entries, :constructor)
              function.compiled.bind_call(self, *given, **keywords, &block)
            end
          end
        end

        def define_operators
          Torch.extend(Binder.new(TOP_LEVEL, :function))
          Random.extend(Binder.new(["random"], :function))
          NN.extend(Binder.new(["aten"], :function) { |entry| entry["python_module"] == "nn" })
          PREFIXED.each do |name, prefix|
            constant(name) do
              ::Module.new
            end.extend(Binder.new(["aten"], :function, prefix:))
          end
        end

        # Finds the constant at `path`, or sets it to what the block gives.
        def constant(path, root = Torch)
          *outer, name = path.split("::")
          parent = outer.empty? ? root : constant(outer.join("::"), root) { ::Module.new }
          parent.const_defined?(name, false) ? parent.const_get(name, false) : parent.const_set(name, yield)
        end
      end
    end
  end
end
